#compdef kprof-tui

_kprof_tui_themes() {
    _alternative 'themes:theme:(dark light colour-blind-safe mono)' 'files:theme file:_files'
}

_arguments -S \
    '(1)--demo[use a built-in synthetic profile]' \
    '--report=[print a report and exit]:report:(kernels trace ranges ops tree op-kernels shapes tensor-cores copies api idle steps summary doctor pyprof diff)' \
    '--format=[how to print the report]:format:(text csv json)' \
    '--top=[rows to print]:rows: ' \
    '--from=[load only events that touch the window from here]:time, such as 1.5s: ' \
    '--to=[load only events that touch the window up to here]:time, such as 200ms: ' \
    '--op=[only work under matching ops]:pattern: ' \
    '--device=[only work on this GPU]:number: ' \
    '--step=[the op that marks a step]:pattern: ' \
    '--diff=[compare with another profile]:base profile:_files' \
    '--fail-over=[exit 4 if GPU time grew by more]:percent: ' \
    '--export=[write a Chrome trace for Perfetto]:trace:_files' \
    '--theme=[colours]:theme:_kprof_tui_themes' \
    '--ascii[draw with ASCII characters only]' \
    '--keys=[play keys and print the screen]:keys: ' \
    '--screen=[the size of that screen]:size, such as 80x24: ' \
    '(- 1)--help[print the options]' \
    '(- 1)--version[print the version]' \
    '(--demo)1:profile:_files'
