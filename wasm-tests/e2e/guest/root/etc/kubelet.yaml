apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
# Nothing answers here; with no address, every pod gets a warning.
clusterDNS: [10.96.0.10]
makeIPTablesUtilChains: false
# An emulated processor has no time for these.
localStorageCapacityIsolation: false
cpuCFSQuota: false
evictionHard: {memory.available: 1Mi}
# Only this test's own network namespace can reach the node.
authentication:
  anonymous: {enabled: true}
  webhook: {enabled: false}
authorization: {mode: AlwaysAllow}
