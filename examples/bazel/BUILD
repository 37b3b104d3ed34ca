load("@rules_cc//cc:defs.bzl", "cc_binary")

cc_binary(
    name = "wordcount",
    srcs = ["main.c"],
    copts = ["-Werror"],
    deps = ["//lib:table"],
)
