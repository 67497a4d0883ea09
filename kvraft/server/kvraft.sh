# Runs the debug build of the server. `mutate` builds in a folder of its own, which it names in this variable.
exec "${CARGO_TARGET_DIR:-../../target}/debug/kvraft" "$@"
