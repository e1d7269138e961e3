#include "kprof/model/kernel_name.h"

/* From libstdc++, which has no C header for it. */
char *cxa_demangle(const char *symbol, char *buffer, size_t *length, int *status) __asm__("__cxa_demangle");

enum { MAX_MANGLED_LENGTH = 4096, MAX_COMPARED_ARGUMENTS = 64, MAX_SHOWN_ARGUMENTS = 4 };

/* Kernels that only carry another, and templates that only carry a functor or describe its operands. */
static const char carriers[] = "Kernel Kernel2 device_kernel _kernel_agent";
static const char plumbing[] = "gpu_kernel_impl gpu_kernel_impl_nocast gpu_index_kernel "
                               "gpu_kernel_with_scalars BinaryFunctor AUnaryFunctor "
                               "BUnaryFunctor ReduceOp func_wrapper_t TensorAssignOp TensorCwiseBinaryOp "
                               "TensorCwiseUnaryOp TensorCwiseNullaryOp "
                               "BinaryOpListAlphaFunctor BinaryOpScalarFunctor BinaryOpScalarListFunctor "
                               "UnaryOpFunctor operator lambda void";

void name_add_demangled(struct buffer *out, const char *symbol)
{
    int status = 0;
    char *readable = strlen(symbol) <= MAX_MANGLED_LENGTH ? cxa_demangle(symbol, NULL, NULL, &status) : NULL;
    buffer_add(out, readable ? readable : symbol);
    out->failed |= status == -1;
    free(readable);
}

static bool is_word_character(char character)
{
    return is_letter(character) || is_digit(character) || character == '_';
}

/* The function's own name: what stands last before its template or argument list. */
static struct slice find_function(const char *name)
{
    static const char *const hidden_scopes[] = {"(anonymous namespace)::", "<unnamed>::"};
    const char *start = name + (text_starts(name, "void ") ? strlen("void ") : 0), *at = start;
    for (;;) {
        for (size_t i = 0; i < COUNT_OF(hidden_scopes); i++)
            if (text_starts(at, hidden_scopes[i]))
                start = at += strlen(hidden_scopes[i]);
        if (text_starts(at, "::"))
            start = at += 2;
        else if (*at && !strchr("<([", *at))
            at++;
        else
            return slice_between(start, at);
    }
}

struct argument_reader {
    const char *at;
    int depth;
};

/* The next word or number in a template's arguments, without namespaces and casts. Empty at their end. */
static struct slice next_argument(struct argument_reader *reader)
{
    while (*reader->at && (reader->depth > 0 || *reader->at == '<')) {
        const char *start = reader->at++;
        reader->depth += (*start == '<') - (*start == '>');
        if (!is_word_character(*start) && !(*start == '-' && is_digit(start[1])))
            continue;
        while (is_word_character(*reader->at))
            reader->at++;
        struct slice word = slice_between(start, reader->at);
        bool is_cast = reader->at[0] == ')' && (is_digit(reader->at[1]) || reader->at[1] == '-');
        if (!is_cast && !text_starts(reader->at, "::") &&
            !slice_is_any(word, "anonymous namespace unnamed unsigned const instance"))
            return word;
    }
    return (struct slice){0};
}

static struct argument_reader read_arguments(const char *name)
{
    struct slice function = find_function(name);
    return (struct argument_reader){function.text + function.length, 0};
}

static bool names_an_operation(struct slice word)
{
    static const char *const endings[] = {"Op", "Ops", "_op", "Agent", "Epilogue"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (slice_ends(word, endings[i]))
            return true;
    /* The function around a lambda is followed by its own arguments. */
    return word.text[word.length] == '(' || memmem(word.text, word.length, "unctor", strlen("unctor")) ||
           slice_ends(word, "_impl") || slice_starts(word, "Reduce") ||
           slice_is_any(word, "plus minus multiplies divides Copy Sqrt");
}

/* The demangler gives up on very long names and new types. Their last plain part is still the function. */
static struct slice find_mangled_function(const char *symbol)
{
    struct slice function = slice_of(symbol);
    const char *at = symbol + 2 + strspn(symbol + 2, "NL"), *end = symbol + function.length;
    while (is_digit(*at)) {
        char *part = NULL;
        unsigned long length = strtoul(at, &part, 10);
        if (length == 0 || length > (size_t)(end - part))
            break;
        function = (struct slice){part, length};
        at = part + length;
    }
    return function;
}

void kernel_add_short_name(struct buffer *out, const char *name)
{
    struct slice function = text_starts(name, "_Z") ? find_mangled_function(name) : find_function(name);
    if (function.length == 0) {
        buffer_add(out, name);
        return;
    }
    bool is_carrier = slice_is_any(function, carriers);
    struct argument_reader reader = {function.text + function.length, 0};
    struct slice inner = next_argument(&reader);
    while (!is_carrier && inner.length && (!names_an_operation(inner) || slice_is_any(inner, plumbing)))
        inner = next_argument(&reader);

    if (is_carrier && inner.length > strlen("float"))
        buffer_append(out, inner.text, inner.length);
    else if (inner.length)
        buffer_printf(out, "%.*s<%.*s>", (int)function.length, function.text, (int)inner.length, inner.text);
    else
        buffer_append(out, function.text, function.length);
}

/* A bit for each place where the template arguments of two kernels differ. */
static uint64_t differing_arguments(const char *first, const char *second)
{
    struct argument_reader left = read_arguments(first), right = read_arguments(second);
    uint64_t places = 0;
    for (int place = 0; place < MAX_COMPARED_ARGUMENTS; place++) {
        struct slice a = next_argument(&left), b = next_argument(&right);
        if (a.length != b.length || (a.length && memcmp(a.text, b.text, a.length) != 0))
            places |= UINT64_C(1) << place;
    }
    return places;
}

static void extend_short_name(struct name *name, uint64_t places, struct buffer *text, struct arena *arena)
{
    struct slice base = slice_of(name->short_text);
    struct argument_reader reader = read_arguments(name->text);
    bool has_list = slice_ends(base, ">");
    int shown = 0;
    buffer_clear(text);
    buffer_append(text, base.text, base.length - has_list);
    for (; places && shown < MAX_SHOWN_ARGUMENTS; places >>= 1) {
        struct slice word = next_argument(&reader);
        if (places & 1 && word.length)
            buffer_printf(text, "%c%.*s", shown++ || has_list ? ',' : '<', (int)word.length, word.text);
    }
    if (shown)
        name->short_text = arena_printf(arena, "%s>", buffer_text(text));
}

bool kernels_tell_apart(struct name *names, size_t count, struct arena *arena)
{
    struct family {
        size_t eldest;
        uint64_t places;
    } *families = array_new(count, sizeof *families);
    struct intern short_names = {0};
    struct buffer text = {0};
    bool ok = families != NULL;
    for (size_t i = 0; ok && i < count; i++) {
        if (names[i].kind != EVENT_KERNEL)
            continue;
        size_t known = short_names.keys.count;
        uint32_t family = intern_add(&short_names, names[i].short_text, strlen(names[i].short_text));
        ok = family != NONE;
        if (family == known)
            families[family].eldest = i;
        else if (ok)
            families[family].places |=
                differing_arguments(names[families[family].eldest].text, names[i].text);
    }
    for (size_t i = 0; ok && i < count; i++) {
        if (names[i].kind != EVENT_KERNEL)
            continue;
        uint32_t family = intern_find(&short_names, names[i].short_text, strlen(names[i].short_text));
        extend_short_name(&names[i], families[family].places, &text, arena);
    }
    ok = ok && !text.failed;
    free(families);
    intern_free(&short_names);
    buffer_free(&text);
    return ok;
}

/* Skips one leading part that says where a kernel or op comes from rather than what it does. */
static const char *skip_boilerplate(const char *name)
{
    static const char *const prefixes[] = {"autograd::engine::evaluate_function: ", "torch::autograd::",
                                           "ExecutionContext::", "aten::", "__myl_"};
    static const char words[] =
        "trt cudnn cutlass xmma maxwell pascal volta turing ampere fp16x2 hcudnn scudnn icudnn "
        "vectorized unrolled triton 70 75 80 90 sm50 sm70 sm72 sm75 sm80 sm86 sm87 sm89 sm90";
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts(name, prefixes[i]) && name[strlen(prefixes[i])])
            return name + strlen(prefixes[i]);
    struct slice word = {name, strcspn(name, "_")};
    const char *rest = name + word.length + 1;
    bool is_followed = name[word.length] && (is_letter(*rest) || slice_is(word, "cutlass"));
    return is_followed && slice_is_any(word, words) ? rest : name;
}

void name_add_fitted(struct buffer *out, const char *name, int width)
{
    const char *rest = name;
    while (text_width(rest) + (rest != name) > width && skip_boilerplate(rest) != rest)
        rest = skip_boilerplate(rest);
    const char *functor = strchr(rest, '<');
    if (text_width(rest) + (rest != name) > width && functor &&
        text_has_any(rest, "elementwise pointwise multi_tensor reduce_k"))
        rest = functor;
    if (rest != name && width > 8) {
        buffer_add(out, "…");
        width--;
    }

    bool is_cut = text_width(rest) > width;
    buffer_append(out, rest, text_prefix(rest, width - is_cut).length);
    if (is_cut && width > 0)
        buffer_add(out, "…");
}
