# shellcheck shell=bash
# Installs the tools that the checks need and puts them on PATH. Source it from the repository's root.
# They come from Debian, conda-forge (through micromamba) and Go modules, and are kept in $cache.

cache=${FOREWARN_CI_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/forewarn-ci}

# cached INSTALLER ARGUMENT... runs `INSTALLER FOLDER ARGUMENT...` once, and puts FOLDER/bin on PATH.
cached() {
	local folder
	folder=$cache/$1-$(echo "$*" | sha256sum | cut -c1-12)
	if [[ ! -e $folder/installed ]]; then
		echo "installing: $*" >&2
		mkdir -p "$cache"
		rm -rf "$folder"
		"$1" "$folder" "${@:2}" >&2
		touch "$folder/installed"
	fi
	PATH=$folder/bin:$PATH
}

from_go() { GOBIN=$1/bin go install "$2"; }

from_conda() {
	if ! command -v micromamba >/dev/null; then
		echo "install micromamba first: https://mamba.readthedocs.io" >&2
		return 1
	fi
	micromamba create --quiet --yes --prefix "$1" --override-channels --channel conda-forge "${@:2}"
}

from_debian() {
	local as_root=(env DEBIAN_FRONTEND=noninteractive)
	((EUID == 0)) || as_root=(sudo "${as_root[@]}")
	"${as_root[@]}" apt-get update --quiet >&2
	"${as_root[@]}" apt-get install --quiet --yes --no-install-recommends "$@" >&2
}

# from_temporal_module builds with a copy of our go.mod, so that most packages are compiled already.
from_temporal_module() {
	mkdir -p "$1/bin"
	cp go.mod go.sum "$1"
	go build -mod=mod -modfile="$1/go.mod" -ldflags='-s -w' -o "$1/bin/" go.temporal.io/server/cmd/server go.temporal.io/server/cmd/tools/sql
	mv "$1/bin/server" "$1/bin/temporal-server"
	mv "$1/bin/sql" "$1/bin/temporal-sql-tool"
}

need_services() {
	compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || from_debian postgresql
	PATH=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort --version-sort | tail -1):$PATH
	command -v curl >/dev/null || from_debian curl
	cached from_go github.com/versity/versitygw/cmd/versitygw@v1.12.0
	cached from_temporal_module "$(go list -m -f '{{.Version}}' go.temporal.io/server)"
	cached from_conda temporalio-cli=1.7.0
}

need_browser() { command -v chromium >/dev/null || from_debian chromium; }

need_node() { [[ $(node --version 2>/dev/null) == v26.* ]] || cached from_conda nodejs=26; }

need_go_linter() { cached from_go github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.16.0; }

# mypy reads the types of the libraries that the Python files import.
need_python() {
	cached from_conda python=3.12 ruff=0.16.9 mypy=1.20.0 numpy=2.5.4 scipy=1.18.1 pandas=3.0.6 polars=1.44.2 \
		pyarrow=25.0.0 scikit-learn=1.9.1 'xgboost=3.4.2=cpu*' 'lightgbm=4.7.0=cpu*'
}

need_deployment_tools() { cached from_conda shellcheck=0.11.0 docker-compose=5.5.1 kubernetes-client=1.34.3 goreleaser=2.11.2; }
