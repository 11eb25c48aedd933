{{- if .Values.prometheusRule.enabled }}
{{- /* The operator names a job after its Service. Each release alerts on its own series only. */}}
{{- $scope := printf "job=%q, namespace=%q" (include "lexdrift.fullname" .) .Release.Namespace }}
{{- $text := .Files.Get "files/alerts.yaml" | replace `job=~".*"` $scope }}
{{- $text = $text | replace "http://localhost:9465" (trimSuffix "/" .Values.page.url) }}
{{- with .Values.prometheusRule.runbookUrl }}
{{- $text = $text | replace "runbook: docs/runbook.md" (printf "runbook_url: %s" .) }}
{{- end }}
{{- range .Values.prometheusRule.disabled }}
{{- if not (contains (printf "alert: %s\n" .) $text) }}
{{- fail (printf "prometheusRule.disabled: there is no alert %s; docs/runbook.md lists them" .) }}
{{- end }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "lexdrift.metadata" (list . "" .Values.prometheusRule.labels) | nindent 2 }}
spec:
  groups:
    {{- range (fromYaml $text).groups }}
    {{- $rules := list }}
    {{- range .rules }}
    {{- if not (has .alert $.Values.prometheusRule.disabled) }}{{ $rules = append $rules . }}{{ end }}
    {{- end }}
    {{- set . "rules" $rules | list | toYaml | nindent 4 }}
    {{- end }}
{{- end }}
