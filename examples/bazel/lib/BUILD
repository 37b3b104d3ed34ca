cc_library(
    name = "table",
    srcs = ["table.c"],
    hdrs = ["table.h"],
    visibility = ["//visibility:public"],
)
