#!/usr/bin/env bash
# Submits a sweep to Slurm as a job array of shards, and a job that merges their reports.
#
#   scripts/sweep-slurm.sh results 64 skirmish --seeds 0..1000000 --chaos
#
# It prints the merge job's id. The report will be FOLDER/report.json, beside each job's log.
# The nodes must share the working directory, the folder and the program, which SANDTABLE names.
# sbatch takes its own settings from variables such as SBATCH_PARTITION and SBATCH_TIMELIMIT.
set -euo pipefail

if [[ $# -lt 3 || ! $2 =~ ^[1-9][0-9]*$ ]]; then
    echo "usage: $0 FOLDER SHARDS SCENARIO [flags of sandtable sweep]" >&2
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

array=$(sbatch --parsable --job-name sandtable-shard --array "1-$shards" \
    --output "$logs/shard-%a.log" /dev/stdin "$folder" "$shards" "$sandtable" sweep "$@" <<'JOB'
#!/bin/sh
folder=$1 shards=$2 number=$SLURM_ARRAY_TASK_ID
shift 2
"$@" --shard "$number/$shards" --jobs "${SLURM_CPUS_PER_TASK:-1}" --json > "$folder/shard-$number.json"
# A shard that exits with 1 has found failures, and its report is as good as any.
[ $? -le 1 ]
JOB
)

# With afterok, a broken shard would leave this job waiting for ever. Now merge names the shard.
sbatch --parsable --job-name sandtable-merge --dependency "afterany:${array%%;*}" \
    --output "$logs/merge.log" /dev/stdin "$folder" "$sandtable" <<'JOB'
#!/bin/sh
"$2" merge --json "$1"/shard-*.json > "$1/report.json"
status=$?
[ $status -le 1 ] || rm "$1/report.json"
exit $status
JOB
