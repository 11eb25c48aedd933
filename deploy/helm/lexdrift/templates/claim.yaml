{{- if and (eq .Values.state.mode "volume") (not .Values.state.volume.existingClaim) }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "lexdrift.metadata" (list . "" dict) | nindent 2 }}
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.state.volume.storageClassName }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: {storage: {{ quote .Values.state.volume.size }}}
{{- end }}
