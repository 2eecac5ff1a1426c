# A script: writes OUTPUT, a C file that holds FILES in the order given, each named by its path
# below FOLDER (see src/report/html/assets.h).
set(arrays "")
set(rows "")
set(count 0)
foreach(file ${FILES})
    file(RELATIVE_PATH name ${FOLDER} ${file})
    math(EXPR count "${count} + 1")
    file(READ ${file} hex HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
    string(APPEND arrays "static const unsigned char file_${count}[] = {${bytes}0};\n")
    string(APPEND rows "    {\"${name}\", file_${count}},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"report/html/assets.h\"\n${arrays}"
                     "const struct asset page_assets[] = {\n${rows}    {0, 0}};\n")
