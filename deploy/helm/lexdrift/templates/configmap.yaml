{{- include "lexdrift.checks" . -}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "lexdrift.metadata" (list . "" dict) | nindent 2 }}
data:
  lexdrift.yaml: |
    {{- include "lexdrift.config" . | nindent 4 }}
