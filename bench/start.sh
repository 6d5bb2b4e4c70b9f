# shellcheck shell=bash
# Shared by bench/run and bench/wide, which source it. Nothing is written inside the checkout.

bench=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
cache=${FOREWARN_BENCH_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/forewarn-bench}

# peers_python prints the path of a Python that has the peers, and installs them the first time.
peers_python() {
	local prefix
	prefix=$cache/peers-$(cksum <"$bench/peers.txt" | cut -d' ' -f1)
	if [[ ! -e $prefix/installed ]]; then
		if ! command -v micromamba >/dev/null; then
			echo "Install micromamba (https://mamba.readthedocs.io), or set FOREWARN_BENCH_PYTHON to a Python that has $bench/peers.txt." >&2
			return 1
		fi
		echo "installing the peers in $prefix" >&2
		rm -rf "$prefix"
		micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge --file "$bench/peers.txt" >&2 || return
		touch "$prefix/installed"
	fi
	echo "$prefix/bin/python"
}

# start MODULE HELPER ARGUMENT... builds forewarn and a Go helper, and runs a module of the driver.
start() {
	local python
	python=${FOREWARN_BENCH_PYTHON:-$(peers_python)}
	echo "building" >&2
	go -C "$bench/.." build -o "$cache/bin/" ./cmd/forewarn "./bench/$2"
	FOREWARN_BENCH_BIN=$cache/bin PYTHONPATH=$bench exec "$python" -m "driver.$1" "${@:3}"
}
