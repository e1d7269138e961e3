#include "kprof/cli/commands.h"

int main(int count, char **arguments)
{
    struct options options;
    struct error error = {0};
    if (options_parse(count, arguments, &options, &error) && command_print(&options, stdout, stderr, &error))
        return 0;
    print_message(stderr, error.message);
    return (int)error.status;
}
