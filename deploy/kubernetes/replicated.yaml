# Written by deploy/generate.py.
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: lexdrift
  namespace: "lexdrift"
  labels:
    app.kubernetes.io/instance: lexdrift
    app.kubernetes.io/name: lexdrift
    app.kubernetes.io/version: 0.1.0
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: lexdrift
      app.kubernetes.io/instance: "lexdrift"
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: metrics}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: lexdrift
  namespace: "lexdrift"
  labels:
    app.kubernetes.io/instance: lexdrift
    app.kubernetes.io/name: lexdrift
    app.kubernetes.io/version: 0.1.0
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: lexdrift
      app.kubernetes.io/instance: "lexdrift"
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: lexdrift
  namespace: "lexdrift"
  labels:
    app.kubernetes.io/instance: lexdrift
    app.kubernetes.io/name: lexdrift
    app.kubernetes.io/version: 0.1.0
data:
  lexdrift.yaml: |
    baseline: /baseline/baseline.lexdrift
    listen:
      metrics: 0.0.0.0:9464
      page: 127.0.0.1:9465
    name: lexdrift
    source:
      kafka:
        brokers: kafka:9093
        sasl:
          mechanism: SCRAM-SHA-512
          password_file: /secrets/lexdrift-kafka/password
          username: lexdrift
        topics:
        - comments
    state:
      kafka: {}
---
apiVersion: v1
kind: Service
metadata:
  name: lexdrift
  namespace: "lexdrift"
  labels:
    app.kubernetes.io/component: metrics
    app.kubernetes.io/instance: lexdrift
    app.kubernetes.io/name: lexdrift
    app.kubernetes.io/version: 0.1.0
spec:
  selector:
    app.kubernetes.io/name: lexdrift
    app.kubernetes.io/instance: "lexdrift"
  ports:
    - {name: metrics, port: 9464, targetPort: metrics}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: lexdrift
  namespace: "lexdrift"
  labels:
    app.kubernetes.io/instance: lexdrift
    app.kubernetes.io/name: lexdrift
    app.kubernetes.io/version: 0.1.0
spec:
  replicas: 3
  progressDeadlineSeconds: 1200
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      app.kubernetes.io/name: lexdrift
      app.kubernetes.io/instance: "lexdrift"
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: lexdrift
        app.kubernetes.io/name: lexdrift
        app.kubernetes.io/version: 0.1.0
      annotations:
        checksum/config: 344bb001497b133bf5913783a5856aeafc6666cafb40efba38018c79dc4554f0
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # lexdrift takes up to 15 seconds to save its state and leave its group.
      terminationGracePeriodSeconds: 45
      securityContext:
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      initContainers:
        - name: fetch-baseline
          image: "registry.example/lexdrift:0.1.0"
          imagePullPolicy: IfNotPresent
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources:
            limits:
              cpu: "2"
              memory: 2Gi
            requests:
              cpu: "1"
              memory: 2Gi
          command:
            - sh
            - -c
            - |
              #!/bin/sh
              # Downloads URL to FILE. The URL and the header may be secret, so they are never printed.
              set -eu
              umask 077
              fail() {
                echo "$1" >&2
                exit 1
              }
              origin() {
                printf '%s\n' "$1" | cut -d / -f 1-3
              }
              # curl's own --location would send a header such as X-Api-Key on to any host.
              redirects=0
              while :; do
                next=$(printf '%s\n' "${HEADER:-}" |
                  curl --fail --silent --show-error --globoff --connect-timeout 30 --speed-time 60 --retry 3 \
                    --header @- --write-out '%{redirect_url}' --output "$FILE.part" --url "$URL") ||
                  fail "Cannot download the baseline; check baseline.url and baseline.headerSecret."
                case "$next" in
                  "") break ;;
                  http://* | https://*) ;;
                  *) fail "The download redirects away from HTTP; check baseline.url." ;;
                esac
                redirects=$((redirects + 1))
                [ "$redirects" -le 20 ] || fail "The download redirects without end; check baseline.url."
                [ "$(origin "$next")" = "$(origin "$URL")" ] || HEADER=
                URL=$next
              done
              if [ -n "$SHA256" ] && ! echo "$SHA256  $FILE.part" | sha256sum --check --status; then
                fail "The download does not match baseline.sha256; check the value and the upload."
              fi
              mv "$FILE.part" "$FILE"
          env:
            - {name: FILE, value: /baseline/baseline.lexdrift}
            - {name: SHA256, value: ""}
            - {name: URL, value: "https://files.example/baseline.lexdrift"}
            - name: HEADER
              valueFrom:
                secretKeyRef: {"key":"header","name":"lexdrift-baseline"}
          volumeMounts:
            - {name: baseline, mountPath: /baseline}
      containers:
        - name: lexdrift
          image: "registry.example/lexdrift:0.1.0"
          imagePullPolicy: IfNotPresent
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources:
            limits:
              cpu: "2"
              memory: 2Gi
            requests:
              cpu: "1"
              memory: 2Gi
          command: [lexdrift]
          args: [run, -c, /etc/lexdrift/lexdrift.yaml]
          env:
            - {name: HF_HOME, value: /data/huggingface}
          ports:
            - {name: metrics, containerPort: 9464}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 180
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 10
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 20
            timeoutSeconds: 5
          volumeMounts:
            - {name: config, mountPath: /etc/lexdrift, readOnly: true}
            - {name: baseline, mountPath: /baseline, readOnly: true}
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            - {name: secret-0, mountPath: /secrets/lexdrift-kafka, readOnly: true}
      volumes:
        - name: config
          configMap: {name: lexdrift}
        - name: baseline
          emptyDir: {}
        - name: data
          emptyDir: {}
        - name: tmp
          emptyDir: {}
        - name: secret-0
          secret: {secretName: "lexdrift-kafka"}
