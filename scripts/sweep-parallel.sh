#!/usr/bin/env bash
# Runs a sweep as shards under GNU parallel, and prints the merged report as JSON.
#
#   scripts/sweep-parallel.sh 8 skirmish --seeds 0..100000 --chaos > report.json
#
# For many machines, give parallel its --sshlogin through its own variable:
#
#   PARALLEL='--sshlogin node1,node2 --workdir .' scripts/sweep-parallel.sh 64 skirmish --chaos
#
# SANDTABLE names the program; by default it is `sandtable`, from the PATH.
# Exit status: 0 if every seed passed, 1 if any failed, 2 if a shard or the merge broke.
set -euo pipefail

if [[ $# -lt 2 || ! $1 =~ ^[1-9][0-9]*$ ]]; then
    echo "usage: $0 SHARDS SCENARIO [flags of sandtable sweep]" >&2
    exit 2
fi
shards=$1
shift
sandtable=${SANDTABLE:-sandtable}
reports=$(mktemp -d)
trap 'rm -rf "$reports"' EXIT

# A shard that exits with 1 has found failures, and its report is as good as any.
# parallel already runs a shard on each core, so a shard takes one job.
shard='"$@" --jobs 1 --json; [ $? -le 1 ]'

# The command is passed as input, each word an argument, so that parallel neither gives it to a
# shell nor expands a {} in it.
words=("$sandtable" sweep "$@")
status=0
for ((number = 1; number <= shards; number++)); do
    printf '%s\0' "${words[@]}" --shard "$number/$shards"
done | parallel --null --exit --max-args $((${#words[@]} + 2)) --quote --halt now,fail=1 \
    --results "$reports/shard-{#}.out" sh -c "$shard" sh > /dev/null || status=$?

# parallel has put each shard's messages in a file. What several shards say alike is shown once.
for ((number = 1; number <= shards; number++)); do
    messages=$reports/shard-$number.out.err
    if [[ -s $messages ]] && ! cmp -s "$messages" "${shown:-/dev/null}"; then
        cat "$messages" >&2
        shown=$messages
    fi
done
if [[ $status -ne 0 ]]; then
    echo "error: a shard broke, so there is no report" >&2
    exit 2
fi

"$sandtable" merge --json "$reports"/shard-*.out
