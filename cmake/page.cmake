# The HTML page's code is embedded as it is written, so building needs no Node.
set(page_folder ${PROJECT_SOURCE_DIR}/web/src)
set(page_assets ${PROJECT_BINARY_DIR}/page_assets.c)

# The page joins its style sheets in this order, so each layer can override the ones before it.
# Within a layer, files are sorted by path.
file(GLOB page_files CONFIGURE_DEPENDS ${page_folder}/*.html ${page_folder}/*.css)
foreach(layer model widgets views shell)
    file(GLOB_RECURSE layer_files CONFIGURE_DEPENDS
         ${page_folder}/${layer}/*.css ${page_folder}/${layer}/*.js)
    list(SORT layer_files)
    list(APPEND page_files ${layer_files})
endforeach()

add_custom_command(OUTPUT ${page_assets} VERBATIM
                   DEPENDS ${page_files} ${CMAKE_CURRENT_LIST_DIR}/embed.cmake
                   COMMAND ${CMAKE_COMMAND} -DFOLDER=${page_folder} "-DFILES=${page_files}"
                           -DOUTPUT=${page_assets} -P ${CMAKE_CURRENT_LIST_DIR}/embed.cmake)
target_sources(cairn_tool PRIVATE ${page_assets})
