# Writes OUTPUT, a source file that holds the page's files. FILES is a list of their paths.
set(type.html "text/html; charset=utf-8")
set(type.js "text/javascript; charset=utf-8")
set(type.css "text/css; charset=utf-8")
set(type.svg "image/svg+xml")

set(entries "")
foreach(path IN LISTS FILES)
    cmake_path(GET path FILENAME name)
    cmake_path(GET path EXTENSION extension)
    file(MD5 ${path} digest)
    file(SIZE ${path} size)
    file(READ ${path} bytes HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
    string(APPEND entries "    {\"${name}\", \"${type${extension}}\", \"${digest}\", {\"${bytes}\", ${size}}},\n")
endforeach()

file(WRITE ${OUTPUT} "#include \"client/rpc/json/page.h\"
namespace holdfast::web {
constexpr Asset assets[] = {
${entries}};
std::span<const Asset> page_assets() { return assets; }
}
")
