# Puts the style and the scripts into page.html, and writes that to OUTPUT as the arrays of reports/page.h.

file(READ ${CMAKE_CURRENT_LIST_DIR}/page.html page)
file(READ ${CMAKE_CURRENT_LIST_DIR}/page.css style)
string(REPLACE "<link rel=\"stylesheet\" href=\"page.css\">" "<style>\n${style}</style>" page "${page}")
file(GLOB scripts RELATIVE ${CMAKE_CURRENT_LIST_DIR} ${CMAKE_CURRENT_LIST_DIR}/*.js)
foreach(name IN LISTS scripts)
    file(READ ${CMAKE_CURRENT_LIST_DIR}/${name} script)
    string(REPLACE "<script src=\"${name}\"></script>" "<script>\n${script}</script>" page "${page}")
endforeach()

string(HEX "${page}" bytes)
string(HEX "@DATA@" placeholder)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
string(REGEX REPLACE "(..)" "0x\\1," placeholder "${placeholder}")
string(REPLACE "${placeholder}" "0};\nconst unsigned char page_after_data[] = {" bytes "${bytes}")
string(REPLACE "0x0a," "0x0a,\n" bytes "${bytes}")
file(WRITE ${OUTPUT} "#include \"reports/page.h\"\nconst unsigned char page_before_data[] = {${bytes}0};\n")
