#!/bin/sh
# usage: run-tests.sh TEST...
# Runs cmocka programs and shell scripts, shows the output of those that fail, and adds up the results.
# A script is one test. A program that dies, or leaks after its last test, counts as a failure.
set -u

TIME_LIMIT_SECONDS=600
log=$(mktemp) || exit 1
trap 'rm -f "$log"' EXIT
trap 'exit 130' INT TERM
all_passed=0 all_failed=0 all_skipped=0

# cmocka names a failed or skipped test twice, so its closing totals are read, not its progress lines.
total() {
    awk -v label="$1" '$1 == "[" && $2 == label && $5 ~ /^test\(s\)/ { sum += $4 } END { print sum + 0 }' "$log"
}

for test; do
    CMOCKA_MESSAGE_OUTPUT=STDOUT timeout --foreground $TIME_LIMIT_SECONDS "$test" < /dev/null > "$log" 2>&1
    status=$?
    passed=$(total PASSED) failed=$(total FAILED) skipped=$(total SKIPPED)
    case $test:$status in *.sh:0) passed=1 ;; esac
    if [ $status -ne 0 ] || [ $((passed + skipped)) -eq 0 ]; then
        [ "$failed" -gt 0 ] || failed=1
    fi
    if [ "$failed" -gt 0 ]; then
        cat "$log"
        echo "$test ended with status $status"
    fi
    printf '  %-7s %-24s %3d ok, %d bad, %d skipped\n' "$([ "$failed" -eq 0 ] && echo PASS || echo FAIL)" \
        "${test##*/}" "$passed" "$failed" "$skipped"
    all_passed=$((all_passed + passed)) all_failed=$((all_failed + failed))
    all_skipped=$((all_skipped + skipped))
done

echo "$all_passed passed, $all_failed failed, $all_skipped skipped"
[ $all_failed -eq 0 ] && [ $((all_passed + all_skipped)) -gt 0 ]
