//! Every public item of the library crates, at its path in the release. This file only has to
//! compile. An item may be deprecated, and must still be there.
#![allow(clippy::disallowed_methods, reason = "findings without codes are among them")]
#![allow(deprecated)]

use std::sync::Arc;

use serde_json::Value;
use slicegate_kit::{Decision, FieldPath, Finding, Severity};

macro_rules! items {
    ($($($module:ident)::+ => $($item:ident)+;)+) => {
        $(const _: () = {
            use $($module)::+ as module;
            $(#[allow(unused_imports)] use module::$item as _;)+
        };)+
    };
}

macro_rules! methods {
    ($($owner:ty => $($method:ident)+;)+) => {
        const _: fn() = || { $($(let _ = <$owner>::$method;)+)+ };
    };
}

macro_rules! fields {
    ($($owner:ty => $($field:ident)+;)+) => {
        $(const _: fn(&$owner) = |it| { $(let _ = &it.$field;)+ };)+
    };
}

macro_rules! variants {
    ($($owner:ty => $($variant:ident)+;)+) => {
        $(const _: () = {
            type Owner = $owner;
            const _: fn(&Owner) = |it| { $(let _ = matches!(it, Owner::$variant { .. });)+ };
        };)+
    };
}

items! {
    slicegate => tls_provider;
    slicegate::admission => Chain Stage Outcome Ruling Verdict Mode Policy PolicyOptions MAX_NESTING
        Request RequestError;
    slicegate::builtin => Builtin all find;
    slicegate::cli => main;
    slicegate::context => Answer ContextSource ClusterContext WatchState connect FileContext Overlay
        ListQuery View;
    slicegate::doctor => Options Diagnosis diagnose Check Fault Snapshot;
    slicegate::engine => EngineOptions cache_root Engine annotate Fault MEMORY_LIMIT TIME_LIMIT
        Description Metadata ResourceKind Rule VIEWS_ANNOTATION Module HostCall HostCalls;
    slicegate::engine::sections => METADATA SETTINGS_SCHEMA append;
    slicegate::oci => digest_of replace_file Error ImageConfigs Registries RegistryAccess Pulled
        Staleness Uri;
    slicegate::server => Options run Config PolicyEntry CertificateSource;
    slicegate::source => read;
    slicegate_controller_runtime => main Runtime parse_duration Flags;
    slicegate_kit => Policy Settings Context Decision Finding Severity FieldPath Quantity
        QuantityError GroupVersionKind Operation Request UserInfo;
    slicegate_kit::context => Context Get List ContextError Listing Marks MemoryContext;
    slicegate_kit::mask => Mask;
    slicegate_kit::names => MAX_LABEL_LENGTH is_dns_label is_dns_subdomain is_label_value
        is_label_key;
    slicegate_kit::object => label annotation non_empty items text_in checked_items map_at list_at
        set_label push_once wrong_type;
    slicegate_kit::selector => Selector Requirement Test;
    slicegate_kit::testing => assert_schema_is_current;
    slicegate_kit::wire => EXTENDED_VALIDATE EXTENDED_MARKER validate validate_extended
        read_settings;
    slicegate_manifests => as_stored display_name Location MAX_DEPTH MAX_INPUT_BYTES Manifest
        Position ReadError ReadWarning Source decode_text read_config Host Slice Slices env_value
        tpu_containers without_peer_lists Counted Tally to_yaml;
    slicegate_manifests::ray => MAX_PODS Plan Group PlannedPod is_plannable;
    slicegate_tpu => count TpuContainer TpuPod requests_tpu MAX_HOSTS ShapeError hosts_in Topology
        TopologyError;
    slicegate_tpu::catalog => Accelerator ACCELERATORS find nearest has_worker_per_container;
    slicegate_tpu::env => WORKER_ID SLICE_NAME PROCESS_PORT PLUGIN_HOST_IP PLUGIN_ADDRESS NUM_SLICES
        SLICE_ID COORDINATOR MEGASCALE_PORT find is_placeholder is_set;
    slicegate_tpu::keys => TPU_RESOURCE ACCELERATOR TOPOLOGY NODE_POOL COMPUTE_CLASS SPOT
        RESERVATION_NAME RESERVATION_PROJECT LOCATION_HINT RAY_CLUSTER RAY_GROUP RAY_NODE_TYPE
        RAY_REPLICA_INDEX RAY_REPLICA_NAME RAY_HOST_INDEX SLICE HOST HOSTS_OVERRIDE JOB_KEY
        JOBSET_JOB_KEY DISABLE_PROVISIONING KUEUE_QUEUE;
    slicegate_tpu::names => FIRST_PROCESS_PORT MAX_VARIABLE_BYTES HOSTNAMES_VARIABLE
        ADDRESSES_VARIABLE slice hostname last_index push_index headless_service
        legacy_headless_service Peers;
    slicegate_tpu::ray => cluster_spec_pointer desired_replicas;
    slicegate_playground => Judgement Report Options Session;
    job_key => JobKey key Scope Settings;
    katib_sidecar => KatibSidecar Settings;
    ray_topology => RayTopology Settings;
    task_group => TaskGroup Domain check generated_name name_resources Group Party Mode Settings;
    task_group::keys => API_GROUP GROUP_KIND GATE GROUP GROUP_UID RESOURCE RESOURCE_UID
        RESERVING_SINCE INITIATOR SELF_INITIATES INHERITED PROTOCOL BFIA_PARTIES KUSCIA_PARTIES
        DOMAIN_ROLE DOMAIN_PROTOCOLS;
    tpu_pod => TpuPodPolicy HeadlessService Lookup Settings;
}

methods! {
    slicegate::admission::Chain => new policies admit;
    slicegate::admission::Outcome => allowed message warnings patch object review;
    slicegate::admission::Ruling => as_str;
    slicegate::admission::Verdict => ruling;
    slicegate::admission::Mode => as_str;
    slicegate::admission::Policy => new name module views matches evaluate;
    slicegate::admission::Request => from_review create object generate_name as_json;
    slicegate::context::ClusterContext => direct watching watch_states;
    slicegate::context::FileContext => insert remove;
    slicegate::context::Overlay => new;
    slicegate::context::ListQuery => new item_mask;
    slicegate::context::View => of_all declared_in covers is_whole item field;
    slicegate::doctor::Check => name;
    slicegate::doctor::Snapshot => add of_cluster;
    slicegate::engine::Engine => new load;
    slicegate::engine::Description => read;
    slicegate::engine::Metadata => about;
    slicegate::engine::ResourceKind => new;
    slicegate::engine::Module => description metadata is_extended without_extensions call;
    slicegate::oci::ImageConfigs => new get;
    slicegate::oci::Registries => push pull;
    slicegate::oci::RegistryAccess => image_configs;
    slicegate::oci::Uri => SCHEME;
    slicegate::server::Config => of_builtins parse;
    slicegate_controller_runtime::Runtime => start client registry;
    slicegate_kit::Decision => allow mutate allowed message warnings notes;
    slicegate_kit::Finding => text;
    slicegate_kit::FieldPath => new key index join pointer segments;
    slicegate_kit::Quantity => from_json nanos whole;
    slicegate_kit::GroupVersionKind => new of;
    slicegate_kit::Request => create update is_for namespace;
    slicegate_kit::context::Get => new masked;
    slicegate_kit::context::ContextError => is_refusal is_unknown_kind is_not_found;
    slicegate_kit::mask::Mask => from_paths keeps_only_metadata keeps prune;
    slicegate_kit::selector::Selector => labels fields matches_labels matches_fields implies;
    slicegate_kit::selector::Test => passes;
    slicegate_manifests::Manifest => source locate;
    slicegate_manifests::ReadError => too_large;
    slicegate_manifests::Source => name text manifests;
    slicegate_manifests::Slices => add into_vec;
    slicegate_manifests::ray::Plan => new cluster_name groups notes pod_count context pods;
    slicegate_manifests::ray::Group => source_path;
    slicegate_tpu::TpuContainer => chips;
    slicegate_tpu::TpuPod => read chips_path first_chips_path chips container_path env
        has_worker_per_container check_list_sizes selector_path node_label node_terms accelerator
        topology stated_hosts hosts missing_topology;
    slicegate_tpu::ShapeError => has_too_many_hosts;
    slicegate_tpu::Topology => dimensions chips;
    slicegate_tpu::catalog::Accelerator => dimensions machine_type host_sizes_for topology_for;
    slicegate_tpu::names::Peers => check_names hostnames addresses hostnames_bytes addresses_bytes;
    slicegate_playground::Judgement => allowed checked object message warnings findings;
    slicegate_playground::Session => new report entries;
    slicegate_manifests::Tally<u8> => into_vec;
    task_group::Group => read quorum lifecycle retry_interval;
    task_group::Party => local_minimum;
}

fields! {
    slicegate::admission::Outcome => verdicts;
    slicegate::admission::Verdict => policy mode denial code failed warnings findings patch
        audit_annotations counters elapsed;
    slicegate::admission::PolicyOptions => settings mode context_aware_resources images;
    slicegate::admission::Request => uid kind operation namespace name;
    slicegate::builtin::Builtin => name wasm;
    slicegate::context::WatchState => kind has_synced trouble;
    slicegate::context::ListQuery => call view labels fields mask;
    slicegate::context::View => kind selector_text selector keep;
    slicegate::doctor::Options => kubeconfig webhooks now;
    slicegate::doctor::Diagnosis => faults notes pods slices;
    slicegate::doctor::Fault => check namespace cluster slice pods message fix command;
    slicegate::engine::EngineOptions => slots cache_dir;
    slicegate::engine::Description => metadata settings_schema;
    slicegate::engine::Metadata => rules mutating context_aware_resources annotations other;
    slicegate::engine::ResourceKind => api_version kind;
    slicegate::engine::Rule => api_groups api_versions resources operations;
    slicegate::engine::HostCall => binding namespace operation payload;
    slicegate::oci::Registries => plain_http plain_http_hosts ca_file;
    slicegate::oci::RegistryAccess => registries image_lookups;
    slicegate::oci::Pulled => module pinned warning;
    slicegate::server::Options => address metrics_address certificates kubeconfig config_file
        default_config default_settings access max_in_flight shutdown_delay;
    slicegate::server::Config => policies;
    slicegate::server::PolicyEntry => name module settings mode context_aware_resources;
    slicegate_kit::Decision => findings object counters;
    slicegate_kit::Finding => severity path problem fix;
    slicegate_kit::GroupVersionKind => group version kind;
    slicegate_kit::Request => kind operation sub_resource namespace user_info object old_object;
    slicegate_kit::UserInfo => username;
    slicegate_kit::context::Get => api_version kind name namespace disable_cache field_masks;
    slicegate_kit::context::List => api_version kind namespace label_selector field_selector
        field_masks disable_cache;
    slicegate_kit::context::Marks => uncached;
    slicegate_kit::context::MemoryContext => objects images refused_kinds;
    slicegate_kit::selector::Selector => requirements;
    slicegate_kit::selector::Requirement => key test;
    slicegate_manifests::Location => start end bytes;
    slicegate_manifests::Manifest => object warnings;
    slicegate_manifests::Position => line column;
    slicegate_manifests::ReadError => file location problem fix is_other_yaml;
    slicegate_manifests::ReadWarning => location problem;
    slicegate_manifests::Counted<u8> => policy finding pods;
    slicegate_manifests::Host => pod hostname chips worker_ids;
    slicegate_manifests::Slice => name accelerator topology chips megascale_id hosts;
    slicegate_manifests::ray::Group => name replicas hosts;
    slicegate_manifests::ray::PlannedPod => object group;
    slicegate_tpu::TpuContainer => index request limit;
    slicegate_tpu::TpuPod => path containers;
    slicegate_tpu::catalog::Accelerator => name host_sizes;
    slicegate_tpu::names::Peers => group replica hosts service;
    slicegate_playground::Judgement => original;
    job_key::Settings => force_on_demand location_hint scope;
    task_group::Group => name uid initiator min_reserved_members lifecycle_seconds
        retry_interval_seconds resource_reserved_seconds parties;
    task_group::Party => path controlled domain role resource_name min_reserved_pods pods;
    task_group::Settings => mode;
    tpu_pod::Settings => lookup headless_service;
}

variants! {
    slicegate::admission::Stage => Mutating Validating All;
    slicegate::admission::Ruling => Allowed Mutated Denied Failed;
    slicegate::admission::Mode => Protect Monitor;
    slicegate::admission::RequestError => Json NoRequest Missing Invalid Version TooDeep;
    slicegate::doctor::Check => UntouchedPod DuplicateWorkerId MissingWorkerId UnexpectedWorkerId
        HostnamesDisagree NoMatchingService SliceSpansPools PoolShared WebhookMissesPods
        WebhookCaExpired WebhookCaInvalid;
    slicegate::engine::Fault => OutOfTime OutOfTimeWaiting OutOfMemory BadPointer Crashed Failed;
    slicegate::oci::Error => Refused Missing NotAPolicy Cut Corrupt Unreachable Other;
    slicegate::oci::Staleness => Never WhileRegistryIsDown;
    slicegate::server::CertificateSource => Files Inline;
    slicegate_kit::Operation => Create Update Delete Connect;
    slicegate_kit::Severity => Error Warning Note;
    slicegate_kit::QuantityError => Malformed TooLarge;
    slicegate_kit::selector::Test => In NotIn Exists Absent GreaterThan LessThan;
    slicegate_tpu::TopologyError => Misspelled Malformed Overflow;
    job_key::Scope => Provisioned All;
    task_group::Domain => Local Partner Unknown;
    task_group::Mode => Kuscia Gates;
    tpu_pod::HeadlessService => Auto Current Legacy;
    tpu_pod::Lookup => Confirm Fence;
}

/// Generic methods cannot be named without their arguments.
const _: fn(&FieldPath, &slicegate_manifests::Manifest, &slicegate_playground::Session) =
    |path, manifest, session| {
        let findings = [
            Finding::new(Severity::Error, path, "").with_fix(""),
            Finding::error(path, ""),
            Finding::warning(path, ""),
            Finding::note(""),
        ];
        slicegate_manifests::Tally::default().add_pod(findings.iter().map(|it| (0, it)));
        let _: Decision = Decision::skip("").with_findings(findings);
        let _ = slicegate_kit::context::MemoryContext::new([Value::Null]);
        let _ = slicegate_kit::mask::Mask::from_field_masks(&[""]);
        let _ = |it: slicegate_kit::selector::Selector| it.matches(|_| None);
        let _ = |it: slicegate_kit::context::Listing| it.for_each(|_: Value| {});
        let _ = manifest.error(path, "").with_fix("");
        let _ = slicegate_manifests::ReadError::new("", "");
        let _ = slicegate_manifests::Source::decode("", "");
        let _ = session.judge(0, slicegate_playground::Judgement::allowed);
        let _ = |it: slicegate_controller_runtime::Runtime| it.run(async { Ok(()) });
        let _ = |it: slicegate::context::ClusterContext,
                 views: &[Arc<slicegate::context::View>]| {
            it.watch_only(views.iter());
        };
    };
