cc_binary(
    name = "wordcount",
    srcs = ["main.c"],
    copts = ["-Werror"],
    deps = ["//lib:table"],
)
