load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "table",
    srcs = ["table.c"],
    hdrs = ["table.h"],
    visibility = ["//visibility:public"],
)
