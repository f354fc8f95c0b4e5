# Runs the test command $2 in the project $1, which has been unpacked. Whatever the tests print goes to standard
# error. Standard output gets the reports, each as NUL, its name, NUL, its content.
top=$PWD
mkdir -p reports tmp .cargo "$1"
export ASSAYIST_REPORTS="$top/reports" TMPDIR="$top/tmp" PATH="$ASSAYIST_SUPPORT/bin:$PATH"
export JDK_JAVA_OPTIONS="-Duser.home=$top -Djava.io.tmpdir=$top/tmp -XX:+UseSerialGC -XX:-UsePerfData"
if [ -n "${ASSAYIST_GO_CACHE-}" ]; then
    export GOCACHE="$top/go-build"
    cp -Rs "$ASSAYIST_GO_CACHE" "$GOCACHE" 2>/dev/null
    rm -f "$GOCACHE/trim.txt"
    date +%s >"$GOCACHE/trim.txt"
fi
cd "$1" || exit
ASSAYIST_ROOT=$(pwd -P)
export ASSAYIST_ROOT

sh -c "$2" </dev/null >&2
status=$?

printf '%8192s' '' 2>/dev/null >"$top/room" || printf '\0%s\0' disk.full
if [ -n "${JAVA_HOME-}" ]; then
    find . -type f -name 'TEST-*.xml' -newer "$top/.cargo" -exec sh -c 'for file; do printf "\0%s\0" "$file"; cat "$file"; done' sh {} +
fi
for file in "$top"/reports/* "$top"/logs/verifier/reward.*; do
    [ -f "$file" ] && printf '\0%s\0' "${file##*/}" && cat "$file"
done
exit $status
