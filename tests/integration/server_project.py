"""A server and its load generator, which share a library, and an install step."""

from harness import CMAKE_START

FILES = {
    "shared.c": "__attribute__((noinline)) int shared(int x) { __asm__ volatile(\"\"); return x + 1; }\n",
    "client_side.c": "__attribute__((noinline)) int client_side(int x) { __asm__ volatile(\"\"); return x + 2; }\n",
    # A request is a letter and a count. 'f' is served by a child, 'w' is warm-up work, and 'q' ends the server.
    "server.c": r"""
        #include <stdio.h>
        #include <stdlib.h>
        #include <sys/stat.h>
        #include <sys/wait.h>
        #include <unistd.h>
        int shared(int);
        #define WORK(name) __attribute__((noinline)) void name(void) { __asm__ volatile(""); }
        WORK(started) WORK(served) WORK(warmed) WORK(forked)
        int main(void) {
          started();
          if (chdir(getenv("PGOLOOP_WORK")) || mkfifo("replies", 0600) || mkfifo("requests", 0600)) return 1;
          for (;;) {
            char kind = 0;
            long count = 0;
            FILE* request = fopen("requests", "r");
            fscanf(request, "%c %ld", &kind, &count);
            fclose(request);
            if (kind == 'f' && fork() == 0) { while (count--) forked(); exit(0); }
            if (kind == 'f') wait(0);
            void (*volatile handler)(void) = kind == 'w' ? warmed : served;
            while (kind != 'f' && count--) { handler(); shared(0); }
            FILE* reply = fopen("replies", "w");
            fprintf(reply, "%d %s\n", getuid(), VERSION);
            fclose(reply);
            if (kind == 'q') return 0;
          }
        }
        """,
    "load.c": r"""
        #include <stdio.h>
        #include <stdlib.h>
        #include <unistd.h>
        int shared(int), client_side(int);
        int main(int argc, char** argv) {
          if (chdir(getenv("PGOLOOP_WORK"))) return 1;
          for (int i = 0; i < 1000; ++i) client_side(shared(i));
          FILE* request = fopen("requests", "w");
          fprintf(request, "%s %s", argv[1], argv[2]);
          fclose(request);
          int user, version;
          fscanf(fopen("replies", "r"), "%d %d", &user, &version);
          printf("user %d server %d load %s\n", user, version, VERSION);
        }
        """,
    "CMakeLists.txt": CMAKE_START + r"""
add_compile_definitions(VERSION="10")
add_library(shared SHARED shared.c)
add_library(client SHARED client_side.c)
add_executable(server server.c)
add_executable(load load.c)
target_link_libraries(server shared)
target_link_libraries(load shared client)
install(TARGETS server load shared client)
""",
}


def steps(command="load s 70", more="", folder=""):
    """The keys that [[train]] and [bench] share. Without `folder`, the programs are installed."""
    return f"""
{"" if folder else "install = true"}
server = '{folder}server'
ready = 'test -p "$PGOLOOP_WORK/requests"'
command = '{command.replace("load ", folder + "load ")}'
stop = '{folder}load q 0'
{more}
"""


def with_server(project, *arguments, **options):
    return project.write(FILES).configure("[[train]]" + steps(*arguments, **options))
