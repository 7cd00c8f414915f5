#!/usr/bin/env bash
# What the tarball and the server bundle share: carrying shared libraries along, with their licences.

# libraries_of PROGRAM...: the path of each library that they need. The C and C++ run-time libraries and zlib are left
# to the host, whose graphics drivers were built against its own.
libraries_of() {
    local listing
    listing=$(env -u LD_LIBRARY_PATH ldd "$@")
    if grep 'not found' <<<"$listing" >&2; then return 1; fi
    awk '$2 == "=>" && $1 !~ /^lib(c|m|dl|rt|pthread|resolv|stdc\+\+|gcc_s|z)\.so/ { print $3 }' <<<"$listing" | sort -u
}

# copy_licences FOLDER LIBRARY...: the copyright file of each one's Debian package, and the texts that those refer to.
copy_licences() {
    local folder=$1 library package
    shift
    mkdir -p "$folder"
    for library in "$@"; do
        package=$(dpkg-query --search "*/$(basename "$(dirname "$library")")/$(basename "$library")" | head -n 1)
        package=${package%%:*}
        cp "/usr/share/doc/$package/copyright" "$folder/$package"
        dpkg-query --show --showformat '${source:Package} ${source:Version}\n' "$package"
    done | sort -u >"$folder/DEBIAN-SOURCES"
    cp -rL /usr/share/common-licenses "$folder/"
}

# carry_libraries FOLDER PROGRAM...: copies their libraries into FOLDER, and makes them look there.
carry_libraries() {
    local folder=$1 libraries library program
    shift
    mkdir -p "$folder"
    libraries=$(libraries_of "$@")
    for library in $libraries; do
        install -m 644 "$library" "$folder/"
        patchelf --set-rpath "\$ORIGIN" "$folder/$(basename "$library")"
    done
    for program in "$@"; do
        patchelf --set-rpath "\$ORIGIN/$(realpath --relative-to "$(dirname "$program")" "$folder")" "$program"
    done
}

# pack FILE TAR-ARGUMENT...
pack() {
    tar --create --gzip --sort=name --owner=0 --group=0 --mtime="@$SOURCE_DATE_EPOCH" --file "$@"
    echo "$1"
}
