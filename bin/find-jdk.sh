# shellcheck shell=sh
# Sourced by the scripts beside it. Exports JAVA_HOME as a JDK 25 or newer and sets jdk_version, or exits with advice.

is_recent_jdk() {
  [ -x "$1/bin/java" ] && [ -r "$1/release" ] || return 1
  while IFS='="' read -r key _ jdk_version _; do
    if [ "$key" = JAVA_VERSION ]; then
      [ "${jdk_version%%[!0-9]*}" -ge 25 ] && JAVA_HOME=$1
      return
    fi
  done <"$1/release"
  return 1
}

find_jdk() {
  is_recent_jdk "${JAVA_HOME:-/}" && return
  if java=$(readlink -f "$(command -v java)"); then
    is_recent_jdk "${java%/bin/java}" && return
  fi
  # The version that Gatun is tested on comes before any newer one.
  for pattern in '*25*' '*'; do
    for folder in /usr/lib/jvm /usr/lib64/jvm /usr/java /usr/local /opt /opt/java \
      "${HOME:-}/.sdkman/candidates/java" "${HOME:-}/.jdks" "${CONDA_PREFIX:-/usr}/lib"; do
      for candidate in "$folder"/$pattern; do
        [ -x "$candidate/bin/javac" ] && is_recent_jdk "$candidate" && return
      done
    done
  done
  echo "gatun: no JDK 25 was found. Install one (apt install openjdk-25-jdk, dnf install java-25-openjdk-devel," \
    "conda install -c conda-forge openjdk=25, or https://adoptium.net), or set JAVA_HOME to the one you have." >&2
  exit 1
}

find_jdk
export JAVA_HOME
