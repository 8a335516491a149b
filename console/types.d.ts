// The parts of the HTTP API's answers that the console reads. What is optional may be missing
// while a node does not answer.

declare const Chart: typeof import("chart.js").Chart;

declare namespace Api {
  type Table = Record<string, unknown>;
  type MessageStats = Record<`${string}_details`, Details | undefined>;
  interface Named {
    vhost: string;
    name: string;
  }
  interface Details {
    rate: number;
    samples?: { timestamp: number; sample: number }[];
  }
  interface Page<Item> {
    items: Item[];
    page: number;
    page_count: number;
    filtered_count: number;
    total_count: number;
  }
  interface Whoami {
    name: string;
    tags: string[];
  }
  interface User extends Whoami {
    password_hash: string;
    hashing_algorithm: string;
  }
  type Permission = Record<string, string>;

  interface Depths {
    messages?: number;
    messages_ready?: number;
    messages_unacknowledged?: number;
    messages_ready_details?: Details;
    messages_unacknowledged_details?: Details;
  }
  interface Listener {
    node: string;
    protocol: string;
    ip_address: string;
    port: number;
  }
  interface Overview {
    cluster_name: string;
    node?: string;
    object_totals: Record<string, number | undefined>;
    queue_totals?: Depths;
    message_stats?: MessageStats;
    listeners?: Listener[];
  }
  interface Node {
    name: string;
    type: string;
    running: boolean;
    silent?: boolean;
    being_drained?: boolean;
    uptime?: number;
    mem_used?: number;
    mem_limit?: number;
    mem_alarm?: boolean;
    disk_free?: number;
    disk_free_limit?: number;
    disk_free_alarm?: boolean;
    fd_used?: number;
    fd_total?: number;
    processors?: number;
    os_pid?: string;
    db_dir?: string;
    config_files?: string[];
    enabled_plugins?: string[];
  }
  interface Vhost extends Depths {
    name: string;
    description?: string;
    tags?: string[];
    default_queue_type?: string;
    message_stats?: MessageStats;
  }

  interface Declared extends Named {
    type: string;
    durable: boolean;
    auto_delete: boolean;
    arguments: Table;
    policy?: string | null;
    message_stats?: MessageStats;
  }
  interface Exchange extends Declared {
    internal: boolean;
  }
  interface Replica {
    node: string;
    role: string;
    in_sync: boolean;
    running: boolean;
    missing_messages: number;
    progress: number;
  }
  interface Queue extends Declared, Depths {
    exclusive: boolean;
    state?: string;
    node?: string;
    replicas?: Replica[];
    operator_policy?: string | null;
    effective_policy_definition?: Table;
    message_bytes?: number;
    consumers?: number;
    consumer_details?: Consumer[];
  }
  interface Binding {
    vhost: string;
    source: string;
    destination: string;
    destination_type: string;
    routing_key: string;
    arguments: Table;
    properties_key: string;
  }
  interface Message {
    exchange: string;
    routing_key: string;
    redelivered: boolean;
    properties: Table & { headers?: Table };
    payload: string;
    payload_bytes: number;
    payload_encoding: string;
  }
  interface Policy extends Named {
    pattern: string;
    "apply-to": string;
    priority: number;
    definition: Table;
  }

  interface Client extends Named {
    user: string;
    node: string;
    state?: string;
  }
  interface Connection extends Client {
    channels?: number;
    connected_at?: number;
    protocol?: string;
    ssl?: boolean;
    ssl_protocol?: string | null;
    auth_mechanism?: string;
    timeout?: number;
    client_properties?: Table;
    recv_oct_details?: Details;
    send_oct_details?: Details;
  }
  interface Channel extends Client {
    connection_details: { name: string };
    confirm: boolean;
    transactional: boolean;
    prefetch_count: number;
    global_prefetch_count: number;
    messages_unacknowledged: number;
    messages_unconfirmed: number;
    message_stats?: MessageStats;
    consumer_details?: Consumer[];
  }
  interface Consumer {
    consumer_tag: string;
    queue: Named;
    channel_details: { name?: string };
    active: boolean;
    ack_required: boolean;
    exclusive: boolean;
    prefetch_count: number;
  }

  interface Names {
    queue_count: number;
    exchange_count: number;
    sample: (Named & { kind: string })[];
  }
  interface PreviewGroup extends Names {
    outcome: "takes" | "gains" | "keeps" | "releases" | "loses" | "unsuited";
    policy?: { name: string; priority: number };
  }
  interface Preview {
    groups: PreviewGroup[];
    unmirrored: Names;
    replaces: boolean;
    problem?: string;
  }
  interface NodeImpact {
    name: string;
    running: boolean;
    voter: boolean;
    primary_count: number;
    mirror_count: number;
    breaks_majority: boolean;
    last_disc_node: boolean;
    fates: Record<string, Names | undefined>;
  }
  interface Impact {
    nodes: NodeImpact[];
    stopped: Names;
  }
  interface Failover {
    at: number;
    from_node: string;
    to_nodes: string[];
    cause: string;
    queues: number;
    duration_ms: number;
  }
}
