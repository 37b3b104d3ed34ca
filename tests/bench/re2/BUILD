cc_binary(
    name = "search",
    srcs = ["search.cpp"],
    deps = ["@re2"],
)
