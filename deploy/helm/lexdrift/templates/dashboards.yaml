{{- if .Values.dashboards.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "lexdrift.metadata" (list . "-dashboards" .Values.dashboards.labels) | nindent 2 }}
  {{- with .Values.dashboards.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  {{- range $path, $_ := .Files.Glob "files/*.json" }}
  lexdrift-{{ base $path }}: {{ $.Files.Get $path | replace "http://localhost:9465" (trimSuffix "/" $.Values.page.url) | quote }}
  {{- end }}
{{- end }}
