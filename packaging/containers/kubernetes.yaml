# Three nodes as a StatefulSet. It needs a Secret named warren. See docs/installing.md.

apiVersion: v1
kind: ConfigMap
metadata:
  name: warren
data:
  cluster.conf: |
    cluster_formation.classic_config.nodes.1 = rabbit@warren-0.warren-nodes
    cluster_formation.classic_config.nodes.2 = rabbit@warren-1.warren-nodes
    cluster_formation.classic_config.nodes.3 = rabbit@warren-2.warren-nodes
    cluster_formation.target_cluster_size_hint = 2
    log.console.formatter = json
---
# Gives the nodes their names.
apiVersion: v1
kind: Service
metadata:
  name: warren-nodes
spec:
  clusterIP: None
  # Nodes must find each other before any of them can be ready.
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: warren}
  ports:
    - {name: peers, port: 25672}
---
# For clients.
apiVersion: v1
kind: Service
metadata:
  name: warren
spec:
  selector: {app.kubernetes.io/name: warren}
  ports:
    - {name: amqp, port: 5672}
    - {name: management, port: 15672}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: warren
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: warren}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: warren
spec:
  serviceName: warren-nodes
  replicas: 3
  # After a full stop, any node may be the one that the others wait for. Updates still go one
  # pod at a time.
  podManagementPolicy: Parallel
  # Time for a restarted node's mirrors to catch up before the next node goes.
  minReadySeconds: 30
  selector:
    matchLabels: {app.kubernetes.io/name: warren}
  template:
    metadata:
      labels: {app.kubernetes.io/name: warren}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # A node gives up on a clean stop by itself, after 80 s.
      terminationGracePeriodSeconds: 120
      securityContext:
        runAsNonRoot: true
        runAsUser: 5672
        runAsGroup: 5672
        fsGroup: 5672
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {app.kubernetes.io/name: warren}
      containers:
        - name: warren
          image: warren
          imagePullPolicy: IfNotPresent
          env:
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: RABBITMQ_NODENAME
              value: rabbit@$(POD_NAME).warren-nodes
            - name: RABBITMQ_ERLANG_COOKIE
              valueFrom: {secretKeyRef: {name: warren, key: cookie}}
            - name: RABBITMQ_DEFAULT_USER
              value: admin
            - name: RABBITMQ_DEFAULT_PASS
              valueFrom: {secretKeyRef: {name: warren, key: password}}
          ports:
            - {name: amqp, containerPort: 5672}
            - {name: management, containerPort: 15672}
            - {name: metrics, containerPort: 15692}
            - {name: peers, containerPort: 25672}
          # The peer port is open while the process runs, also while it recovers or waits.
          livenessProbe:
            tcpSocket: {port: peers}
            periodSeconds: 10
            failureThreshold: 6
          # Ready means serving. But while the last pod does not exist, a node that answers is
          # ready too, so that a start in order gets as far as the pods that it waits for.
          readinessProbe:
            exec:
              command:
                - sh
                - -c
                - >-
                  warren ctl --quiet check_running ||
                  { warren ctl --quiet ping && ! getent hosts warren-2.warren-nodes; }
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {cpu: "2", memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/warren}
            - {name: settings, mountPath: /etc/warren/conf.d}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - name: settings
          configMap: {name: warren}
        - name: scratch
          emptyDir: {}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
