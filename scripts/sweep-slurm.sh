#!/usr/bin/env bash
# Submits a sweep to Slurm as job arrays of shards, and a job that merges their reports.
#
#   scripts/sweep-slurm.sh results 64 skirmish --seeds 0..1000000 --chaos
#
# Options before the folder go to sbatch for the shards, each as one word:
#
#   scripts/sweep-slurm.sh --cpus-per-task=16 --mem=8G results 64 skirmish --chaos
#
# It prints the merge job's id. The report will be FOLDER/report.json, beside each job's log.
# The nodes must share the working directory, the folder and the program, which SANDTABLE names.
# sbatch takes its own settings from variables such as SBATCH_PARTITION and SBATCH_TIMELIMIT.
set -euo pipefail

options=()
while [[ ${1:-} == -* ]]; do
    options+=("$1")
    shift
done
if [[ $# -lt 3 || ! $2 =~ ^[1-9][0-9]*$ ]]; then
    echo "usage: $0 [--OPTION=VALUE of sbatch]... FOLDER SHARDS SCENARIO [flags of sandtable sweep]" >&2
    exit 2
fi
folder=$1 shards=$2
shift 2
sandtable=$(command -v "${SANDTABLE:-sandtable}") || {
    echo "error: cannot find ${SANDTABLE:-sandtable}; set SANDTABLE" >&2
    exit 2
}
# A new folder, so that no report of an earlier sweep is merged.
mkdir -- "$folder" || exit 2
folder=$(realpath -- "$folder")
logs=${folder//%/%%}

# Slurm numbers an array's tasks below MaxArraySize, so many shards take several arrays.
limit=$(scontrol show config 2> /dev/null | sed -n 's/^MaxArraySize *= *//p') || true
[[ $limit =~ ^[0-9]+$ && $limit -gt 1 ]] || limit=1001
size=$((limit - 1))

# Shards with no merge to follow would use the cluster for nothing.
arrays=()
give_up() {
    [[ ${#arrays[@]} -eq 0 ]] || scancel "${arrays[@]}" || true
    echo "error: sbatch refused a job, so the sweep is called off" >&2
    exit 2
}

for ((before = 0; before < shards; before += size)); do
    tasks=$((shards - before < size ? shards - before : size))
    log=$logs/shard-%a.log
    [[ $before -eq 0 ]] || log=$logs/shard-$before+%a.log
    array=$(sbatch --job-name sandtable-shard ${options[@]+"${options[@]}"} --parsable \
        --array "1-$tasks" --output "$log" \
        /dev/stdin "$folder" "$before" "$shards" "$sandtable" sweep "$@" <<'JOB'
#!/bin/sh
folder=$1 number=$(($2 + SLURM_ARRAY_TASK_ID)) shards=$3
shift 3
"$@" --shard "$number/$shards" --jobs "${SLURM_CPUS_PER_TASK:-1}" --json > "$folder/shard-$number.json"
# A shard that exits with 1 has found failures, and its report is as good as any.
[ $? -le 1 ]
JOB
    ) || give_up
    arrays+=("${array%%;*}")
done

# With afterok, a broken shard would leave this job waiting for ever. Now merge names the shard.
sbatch --parsable --job-name sandtable-merge --dependency "afterany$(printf ':%s' "${arrays[@]}")" \
    --output "$logs/merge.log" /dev/stdin "$folder" "$sandtable" <<'JOB' || give_up
#!/bin/sh
"$2" merge --json "$1"/shard-*.json > "$1/report.json"
status=$?
[ $status -le 1 ] || rm "$1/report.json"
exit $status
JOB
