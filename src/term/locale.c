#include "kprof/term/terminal.h"

#include <langinfo.h>
#include <locale.h>
#include <stdlib.h>

static bool environment_asks_for_utf8(void)
{
    static const char *const variables[] = {"LC_ALL", "LC_CTYPE", "LANG"};
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        const char *value = getenv(variables[i]);
        if (value && *value)
            return text_has_any(value, "UTF-8 UTF8");
    }
    return false;
}

bool locale_is_utf8(void)
{
    return strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
}

/* SSH forwards the client's locale, which the board may lack although the terminal is UTF-8 all the same. */
void locale_start(void)
{
    setlocale(LC_CTYPE, "");
    if (!locale_is_utf8() && environment_asks_for_utf8())
        setlocale(LC_CTYPE, "C.UTF-8");
}
