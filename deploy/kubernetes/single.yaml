# Written by deploy/generate.py.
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
    model:
      name: /model/model
    name: lexdrift
    source:
      kafka:
        brokers: kafka:9092
        topics:
        - comments
    state:
      dir: /data/state
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: lexdrift
  namespace: "lexdrift"
  labels:
    app.kubernetes.io/instance: lexdrift
    app.kubernetes.io/name: lexdrift
    app.kubernetes.io/version: 0.1.0
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: "10Gi"}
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
  replicas: 1
  progressDeadlineSeconds: 1200
  strategy:
    # The state folder is locked, so the old pod must be gone first.
    type: Recreate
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
        checksum/config: c70fdf87895d1d0c1d6404fab8640838a0cea5b2b6726909af503fc049eba646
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
            - {name: HF_HUB_OFFLINE, value: "1"}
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
            - {name: baseline, mountPath: /model, readOnly: true}
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: config
          configMap: {name: lexdrift}
        - name: baseline
          persistentVolumeClaim:
            claimName: lexdrift-files
            readOnly: true
        - name: data
          persistentVolumeClaim: {claimName: "lexdrift"}
        - name: tmp
          emptyDir: {}
