project(
  'covey', 'c', 'cython',
  meson_version: '>=1.4',
  default_options: ['buildtype=release', 'c_std=c11'],
)

py = import('python').find_installation(pure: false)
fs = import('fs')
cc = meson.get_compiler('c')

# Each is an extension of its own, with the .pxi files that it includes.
kernels = [
  '_birch/nodes',
  '_data/calls',
  '_distance/pairwise',
  '_linkage/merging',
  '_linkage/stores/centres',
  '_linkage/stores/graph',
  '_linkage/stores/neighbor_lists',
  '_neighbors/dynamic',
  '_neighbors/kd_tree/tree',
  '_tree/walks',
  '_utils/graph_walks',
  '_utils/thread_pool',
]

# These are translated once, and compiled together into one library for each instruction set;
# _utils/dispatch.py picks one at import. Their base names must differ.
vector_kernels = [
  '_affinity/messages',
  '_birch/growth',
  '_clusters/swaps',
  '_data/bits/slices',
  '_data/centres',
  '_data/dense/tiles',
  '_data/sparse/sparse_table',
  '_distance/scans',
  '_inputs/matrix_stats',
  '_linkage/engines/chain',
  '_linkage/stores/matrix',
  '_neighbors/cells/joins',
  '_neighbors/compact/search',
  '_neighbors/kd_tree/packets',
  '_neighbors/quantized/rows',
  '_neighbors/quantized/scan',
  '_tree/ordering',
  '_utils/vectors',
]

if cc.get_argument_syntax() == 'msvc' and cc.get_id() != 'clang-cl'
  error('covey needs the vector extensions of GCC or Clang: install LLVM, and set CC=clang-cl')
endif
# clang-cl takes GCC's flags only in this form.
gnu_flag = cc.get_id() == 'clang-cl' ? '/clang:@0@' : '@0@'

# Contraction would make a*x + b*y depend on the order of its operands, and so break symmetry.
foreach flag : ['-ffp-contract=off', '-fno-math-errno', '-fno-trapping-math']
  add_project_arguments(gnu_flag.format(flag), language: 'c')
endforeach

# Cython's shortcuts into the interpreter speed no kernel, and take a tenth of the compiling.
foreach shortcut : ['FAST_THREAD_STATE', 'UNPACK_METHODS', 'USE_PYLIST_INTERNALS', 'USE_PYLONG_INTERNALS']
  add_project_arguments(f'-DCYTHON_@shortcut@=0', language: 'c')
endforeach

# _utils/cpu.h knows the same sets. Apple's Arm needs no choice, as its baseline has dot products.
instruction_sets = {'baseline': []}
if get_option('scalar')
  add_project_arguments('-DCOVEY_SCALAR', language: 'c')
elif get_option('dispatch') and host_machine.cpu_family() == 'x86_64'
  avx2 = ['-mavx2', '-mfma', '-mpopcnt']
  avx512 = avx2 + ['-mavx512f', '-mavx512bw', '-mavx512dq', '-mavx512vl', '-mprefer-vector-width=512']
  instruction_sets += {'avx2': avx2, 'avx512': avx512}
elif get_option('dispatch') and host_machine.cpu_family() == 'aarch64' and host_machine.system() == 'linux'
  instruction_sets += {'dotprod': ['-march=armv8.2-a+dotprod']}
endif
add_project_arguments('-DCOVEY_DISPATCH=@0@'.format(instruction_sets.keys().length() - 1), language: 'c')

checked = get_option('checked').to_string('True', 'False')
cython = meson.get_compiler('cython').cmd_array()
cython_args = [
  '-X', f'language_level=3,boundscheck=@checked@,initializedcheck=@checked@',
  '-X', 'wraparound=False,cdivision=True,auto_pickle=False,binding=False',
  '-X', 'freethreading_compatible=True',
  '-X', 'embedsignature=True,embedsignature.format=clinic',  # which stubtest reads
  '-I', meson.project_source_root() / 'src',
  '--shared', 'covey._utils.cython_runtime',
]
add_project_arguments(cython_args, language: 'cython')
common = {
  'include_directories': ['src/covey/_utils', 'src/covey/_neighbors/quantized/tiles'],
  'dependencies': cc.find_library('m', required: false),
  'install': true,
}

# Cython's memoryview support, compiled once instead of into every module.
runtime = custom_target(
  output: 'cython_runtime.c',
  command: [cython, '-X', 'freethreading_compatible=True', '--generate-shared', '@OUTPUT@'],
)
py.extension_module('cython_runtime', runtime, subdir: 'covey/_utils', install: true)

translated = []
foreach kernel : vector_kernels
  translated += custom_target(
    input: 'src/covey' / kernel + '.pyx',
    output: '@BASENAME@.c',
    depfile: '@BASENAME@.c.dep',
    command: [cython, cython_args, '--depfile', '@INPUT@', '-o', '@OUTPUT@'],
  )
endforeach
foreach name, flags : instruction_sets
  # Vector kernels specialise by passing constants to inline functions, so those must be inlined.
  c_args = ['-DCYTHON_INLINE=inline __attribute__((always_inline, unused))']
  foreach flag : flags
    c_args += gnu_flag.format(flag)
  endforeach
  py.extension_module(
    'vector_' + name,
    translated,
    c_args: c_args,
    subdir: 'covey/_utils',
    kwargs: common,
  )
endforeach

foreach kernel : kernels
  py.extension_module(
    fs.name(kernel),
    'src/covey' / kernel + '.pyx',
    subdir: 'covey' / fs.parent(kernel),
    kwargs: common,
  )
endforeach

caches = []
foreach folder : [
  '', 'distributed', 'estimators', 'plot', 'scipy',
  '_density', '_display', '_distance/metrics', '_page', '_patch', '_proximity', '_taxonomy',
]
  caches += folder / '__pycache__'
endforeach
foreach kernel : kernels + vector_kernels
  caches += fs.parent(kernel) / '__pycache__'
endforeach
install_subdir('src/covey', install_dir: py.get_install_dir(), exclude_directories: caches)
