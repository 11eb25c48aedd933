apiVersion: v1
kind: Service
metadata:
  {{- include "lexdrift.metadata" (list . "" (dict "app.kubernetes.io/component" "metrics")) | nindent 2 }}
spec:
  selector:
    {{- include "lexdrift.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: 9464, targetPort: metrics}
{{- if .Values.page.expose }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "lexdrift.metadata" (list . "-page" (dict "app.kubernetes.io/component" "page")) | nindent 2 }}
spec:
  selector:
    {{- include "lexdrift.selector" . | nindent 4 }}
  ports:
    - {name: page, port: 9465, targetPort: page}
{{- end }}
