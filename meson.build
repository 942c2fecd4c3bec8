project(
  'covey', 'c', 'cython',
  meson_version: '>=1.4',
  default_options: ['buildtype=release', 'c_std=c11'],
)

py = import('python').find_installation(pure: false)
cc = meson.get_compiler('c')

# Built once.
kernels = [
  '_affinity/clipped',
  '_affinity/messages',
  '_birch/nodes',
  '_birch/sums',
  '_core/cpu',
  '_core/rows',
  '_core/team',
  '_dendrogram/branches',
  '_dendrogram/cophenetic',
  '_dendrogram/newick',
  '_dendrogram/segments',
  '_dendrogram/walks',
  '_hierarchy/centres',
  '_hierarchy/clusters',
  '_hierarchy/connected',
  '_hierarchy/members',
  '_hierarchy/merge_list',
  '_hierarchy/merging',
  '_hierarchy/shortlists',
  '_hierarchy/spanning',
  '_proximity/edges',
  '_proximity/fill',
  '_proximity/kd_search',
  '_proximity/kd_tree',
  '_proximity/matrix_pairs',
  '_proximity/moments',
  '_proximity/pairs',
  '_proximity/scan',
  '_proximity/unit_rows',
  '_proximity/within',
]

# Built once for each instruction set; _core/dispatch.py picks one at import.
vector_kernels = [
  '_affinity/dense',
  '_affinity/implicit',
  '_birch/few_rows',
  '_birch/insertion',
  '_dendrogram/ordering',
  '_hierarchy/rows',
  '_hierarchy/small',
  '_proximity/group_pairs',
  '_proximity/packets',
  '_proximity/selection',
  '_proximity/survey',
  '_proximity/tiles',
]

instruction_sets = {'baseline': []}
if host_machine.cpu_family() == 'x86_64' and cc.get_argument_syntax() == 'gcc' and not get_option('scalar')
  avx2 = ['-mavx2', '-mfma', '-mpopcnt']
  avx512 = avx2 + ['-mavx512f', '-mavx512bw', '-mavx512dq', '-mavx512vl', '-mprefer-vector-width=512']
  instruction_sets += {'avx2': avx2, 'avx512': avx512}
  add_project_arguments('-DCOVEY_X86_DISPATCH', language: 'c')
endif

# Contraction would make a*x + b*y depend on the order of its operands, and so break symmetry.
add_project_arguments(
  cc.get_supported_arguments('-ffp-contract=off', '-fno-math-errno', '-fno-trapping-math'),
  language: 'c',
)
if get_option('scalar')
  add_project_arguments('-DCOVEY_SCALAR', language: 'c')
endif

# Vector kernels specialise by passing constants to inline functions, so those must be inlined.
always_inline = []
if cc.has_function_attribute('always_inline')
  always_inline = ['-DCYTHON_INLINE=inline __attribute__((always_inline, unused))']
endif

checked = get_option('checked').to_string('True', 'False')
add_project_arguments(
  '-X', f'language_level=3,boundscheck=@checked@,initializedcheck=@checked@',
  '-X', 'wraparound=False,cdivision=True,auto_pickle=False,binding=False',
  '-X', 'embedsignature=True,embedsignature.format=clinic',  # which stubtest reads
  '-I', meson.project_source_root() / 'src',
  '--shared', 'covey._core.cython_runtime',
  language: 'cython',
)

# Cython's memoryview support, compiled once instead of into every module.
runtime = custom_target(
  output: 'cython_runtime.c',
  command: [meson.get_compiler('cython').cmd_array(), '--generate-shared', '@OUTPUT@'],
)
py.extension_module('cython_runtime', runtime, subdir: 'covey/_core', install: true)

modules = []
foreach kernel : kernels
  modules += [[kernel, '', []]]
endforeach
foreach kernel : vector_kernels
  foreach name, flags : instruction_sets
    modules += [[kernel, '_' + name, flags + always_inline]]
  endforeach
endforeach

foreach module : modules
  path = 'covey' / module[0] + module[1]
  py.extension_module(
    path.split('/')[2],
    'src/covey' / module[0] + '.pyx',
    c_args: module[2],
    cython_args: ['--module-name', path.replace('/', '.')],
    include_directories: 'src/covey/_core',
    dependencies: cc.find_library('m', required: false),
    subdir: 'covey' / path.split('/')[1],
    install: true,
  )
endforeach

caches = ['__pycache__', 'estimators/__pycache__', 'plot/__pycache__']
foreach kernel : kernels
  caches += kernel.split('/')[0] / '__pycache__'
endforeach
install_subdir('src/covey', install_dir: py.get_install_dir(), exclude_directories: caches)
