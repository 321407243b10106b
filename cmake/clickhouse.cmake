# libcurl is opened on first use, so only its headers are needed here.
pkg_check_modules(CURL REQUIRED libcurl>=7.66)
target_include_directories(moat SYSTEM PRIVATE ${CURL_INCLUDE_DIRS})
moat_add_folders(sql/clickhouse backend/clickhouse)
moat_add_grammar(clickhouse)
