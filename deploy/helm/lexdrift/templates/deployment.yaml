{{- $name := include "lexdrift.fullname" . -}}
{{- $onVolume := eq .Values.state.mode "volume" -}}
{{- /* A pod that mounts one claim under two names can hang while starting. */ -}}
{{- $sharesVolume := and .Values.model.volume (deepEqual .Values.model.volume .Values.baseline.volume) -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "lexdrift.metadata" (list . "" dict) | nindent 2 }}
spec:
  replicas: {{ .Values.replicaCount }}
  progressDeadlineSeconds: {{ add .Values.startupSeconds 300 }}
  strategy:
    {{- if $onVolume }}
    # The state folder is locked, so the old pod must be gone first.
    type: Recreate
    {{- else }}
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
    {{- end }}
  selector:
    matchLabels:
      {{- include "lexdrift.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "lexdrift.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        checksum/config: {{ include "lexdrift.config" . | sha256sum }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # lexdrift takes up to 15 seconds to save its state and leave its group.
      terminationGracePeriodSeconds: 45
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- range $key := list "serviceAccountName" "priorityClassName" "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" }}
      {{- with get $.Values $key }}
      {{- dict $key . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- if not .Values.baseline.volume }}
      initContainers:
        - name: fetch-baseline
          {{- include "lexdrift.container" . | nindent 10 }}
          command:
            - sh
            - -c
            - |
              {{- .Files.Get "files/fetch-baseline.sh" | trim | nindent 14 }}
          env:
            - {name: FILE, value: /baseline/baseline.lexdrift}
            - {name: SHA256, value: {{ quote .Values.baseline.sha256 }}}
            {{- with .Values.baseline.url }}
            - {name: URL, value: {{ quote . }}}
            {{- end }}
            {{- with include "lexdrift.secretEnv" (list "URL" .Values.baseline.urlSecret) }}{{ trim . | nindent 12 }}{{ end }}
            {{- with include "lexdrift.secretEnv" (list "HEADER" .Values.baseline.headerSecret) }}{{ trim . | nindent 12 }}{{ end }}
          volumeMounts:
            - {name: baseline, mountPath: /baseline}
      {{- end }}
      containers:
        - name: lexdrift
          {{- include "lexdrift.container" . | nindent 10 }}
          command: [lexdrift]
          args: [run, -c, /etc/lexdrift/lexdrift.yaml]
          env:
            - {name: HF_HOME, value: /data/huggingface}
            {{- if .Values.model.volume }}
            - {name: HF_HUB_OFFLINE, value: "1"}
            {{- end }}
            {{- with .Values.model.endpoint }}
            - {name: HF_ENDPOINT, value: {{ quote . }}}
            {{- end }}
            {{- with include "lexdrift.secretEnv" (list "HF_TOKEN" .Values.model.tokenSecret) }}{{ trim . | nindent 12 }}{{ end }}
            {{- with include "lexdrift.secretEnv" (list "LEXDRIFT_PAGE_TOKEN" .Values.page.tokenSecret) }}{{ trim . | nindent 12 }}{{ end }}
            {{- with .Values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: metrics, containerPort: 9464}
            {{- if .Values.page.expose }}
            - {name: page, containerPort: 9465}
            {{- end }}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: {{ div .Values.startupSeconds 5 }}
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
            {{- if .Values.model.volume }}
            - {name: {{ $sharesVolume | empty | ternary "model" "baseline" }}, mountPath: /model, readOnly: true}
            {{- end }}
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            {{- range $number, $secret := .Values.secrets }}
            - {name: secret-{{ $number }}, mountPath: /secrets/{{ $secret }}, readOnly: true}
            {{- end }}
      volumes:
        - name: config
          configMap: {name: {{ $name }}}
        - name: baseline
          {{- .Values.baseline.volume | default (dict "emptyDir" dict) | toYaml | nindent 10 }}
        {{- if and .Values.model.volume (not $sharesVolume) }}
        - name: model
          {{- toYaml .Values.model.volume | nindent 10 }}
        {{- end }}
        - name: data
          {{- if $onVolume }}
          persistentVolumeClaim: {claimName: {{ .Values.state.volume.existingClaim | default $name | quote }}}
          {{- else }}
          emptyDir: {}
          {{- end }}
        - name: tmp
          emptyDir: {}
        {{- range $number, $secret := .Values.secrets }}
        - name: secret-{{ $number }}
          secret: {secretName: {{ quote $secret }}}
        {{- end }}
