# Two pools of 16 hosts, called cube-0001 and cube-0002.
apiVersion: v1
kind: ConfigMap
metadata:
  name: tpu-provisioner-static-nodepools-config
data:
  reservations: |
    - name: my-reservation
      gscBlocks:
        - name: my-reservation-block-0001
          subblocks: "0001-0002"
          nodepoolPrefix: cube
  nodepoolConfig: |
    machineType: tpu7x-standard-4t
    topology: 4x4x4
    placementPolicy: provision-only-4x4x4
