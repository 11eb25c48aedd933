# A claim for the baseline and the model, and a pod through which `kubectl cp` fills it.
# Delete the pod afterwards. docs/kubernetes.md has the steps.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: lexdrift-files
spec:
  # Replicas on several nodes need ReadWriteMany.
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 4Gi}
---
apiVersion: v1
kind: Pod
metadata:
  name: lexdrift-files
spec:
  automountServiceAccountToken: false
  restartPolicy: Never
  terminationGracePeriodSeconds: 1
  # The chart's user, because a baseline is readable only by its owner.
  securityContext:
    runAsNonRoot: true
    runAsUser: 65532
    runAsGroup: 65532
    fsGroup: 65532
    fsGroupChangePolicy: OnRootMismatch
    seccompProfile: {type: RuntimeDefault}
  containers:
    - name: files
      image: registry.example/lexdrift:0.1.0
      command: [sleep, "3600"]
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
      resources:
        requests: {cpu: 100m, memory: 256Mi}
        limits: {cpu: "1", memory: 256Mi}
      volumeMounts:
        - {name: files, mountPath: /files}
  volumes:
    - name: files
      persistentVolumeClaim: {claimName: lexdrift-files}
