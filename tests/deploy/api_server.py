"""A real Kubernetes API server with no nodes, which knows the Prometheus Operator's kinds."""

import json
import secrets
from contextlib import contextmanager

import yaml
from support import attempt, eventually, free_address, run, running, schema_of


def structural(schema):
    """A JSON Schema as a CRD takes it. The API server refuses unknown fields by itself."""
    if isinstance(schema.get("type"), list) or "anyOf" in schema:
        return {"x-kubernetes-int-or-string": True}
    result = {key: schema[key] for key in ("type", "enum", "required") if key in schema}
    if "properties" in schema:
        result["properties"] = {key: structural(it) for key, it in schema["properties"].items()}
    for key in ("items", "additionalProperties"):
        if schema.get(key):
            result[key] = structural(schema[key])
    return result


def operator_crd(kind):
    """Rebuilt from TypeScript types that were generated from the operator's own definition."""
    types = f"@kubernetes-models/prometheus-operator/monitoring.coreos.com/v1/{kind}Spec.d.ts"
    spec = structural(schema_of(types, f"I{kind}Spec"))
    schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}
    group, plural = "monitoring.coreos.com", f"{kind.lower()}s"
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        },
    }


def kubeconfig(folder, address, token):
    server = {"server": f"https://{address}", "certificate-authority": f"{folder}/apiserver.crt"}
    config = {
        "clusters": [{"name": "test", "cluster": server}],
        "users": [{"name": "test", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    }
    (folder / "kubeconfig").write_text(json.dumps(config))
    return folder / "kubeconfig"


def kubectl_for(config):
    return ["kubectl", "--kubeconfig", config, "--cache-dir", config.parent / "cache"]


def prepare_namespace(config, namespace):
    """Sets the restricted level, and adds the account that a controller would."""
    levels = [f"pod-security.kubernetes.io/{mode}=restricted" for mode in ("enforce", "warn")]
    run(*kubectl_for(config), "label", "namespace", namespace, *levels)
    run(*kubectl_for(config), "create", "serviceaccount", "default", "-n", namespace)


@contextmanager
def api_server(folder):
    """Gives its kubeconfig."""
    store, peers, address = f"http://{free_address()}", f"http://{free_address()}", free_address()
    token, key = secrets.token_hex(), folder / "accounts.key"
    (folder / "tokens").write_text(f"{token},admin,admin,system:masters\n")
    run("openssl", "genrsa", "-out", key, 2048)
    etcd = f"""etcd --data-dir={folder}/etcd --listen-client-urls={store}
        --advertise-client-urls={store} --listen-peer-urls={peers}
        --initial-advertise-peer-urls={peers} --initial-cluster=default={peers}"""
    server = f"""kube-apiserver --etcd-servers={store} --cert-dir={folder}
        --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --secure-port={address.split(":")[1]}
        --endpoint-reconciler-type=none --token-auth-file={folder}/tokens
        --service-account-key-file={key} --service-account-signing-key-file={key}
        --service-account-issuer=test --service-cluster-ip-range=10.0.0.0/24"""
    config = kubeconfig(folder, address, token)
    kubectl = kubectl_for(config)

    with running(folder / "etcd.log", *etcd.split()), running(folder / "api.log", *server.split()):
        ready = [*kubectl, "get", "--raw", "/readyz"]
        eventually("the API server", lambda: attempt(*ready).returncode == 0)
        definitions = map(operator_crd, ["ServiceMonitor", "PrometheusRule"])
        run(*kubectl, "create", "-f", "-", input=yaml.safe_dump_all(definitions))
        run(*kubectl, "wait", "--for=condition=Established", "crd", "--all")
        yield config
