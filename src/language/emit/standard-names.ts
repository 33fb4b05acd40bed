// Which header declares each name of the standard library. A unit includes only those that it uses, since the whole
// library would triple the time of a plain build.

/** Cheap, and mostly included by cuda_runtime.h already. */
export const alwaysIncluded = [
  'cassert',
  'cfloat',
  'climits',
  'cmath',
  'cstddef',
  'cstdint',
  'cstdio',
  'cstdlib',
  'cstring',
  'ctime',
  'initializer_list',
];

/** Names in namespace std, by header. */
export const standardNames: Readonly<Record<string, string>> = {
  algorithm: `adjacent_find all_of any_of binary_search clamp copy copy_backward copy_if copy_n count count_if equal
    equal_range fill fill_n find find_end find_first_of find_if find_if_not for_each for_each_n generate generate_n
    includes inplace_merge is_heap is_partitioned is_permutation is_sorted is_sorted_until iter_swap
    lexicographical_compare lower_bound make_heap max max_element merge min min_element minmax minmax_element mismatch
    next_permutation none_of nth_element partial_sort partial_sort_copy partition partition_copy partition_point pop_heap
    prev_permutation push_heap remove remove_copy remove_copy_if remove_if replace replace_copy replace_if reverse
    reverse_copy rotate rotate_copy sample search search_n set_difference set_intersection set_symmetric_difference
    set_union shuffle sort sort_heap stable_partition stable_sort swap_ranges transform unique unique_copy upper_bound`,
  any: 'any any_cast make_any',
  array: 'array',
  atomic: `atomic atomic_bool atomic_flag atomic_int atomic_thread_fence memory_order memory_order_acq_rel
    memory_order_acquire memory_order_relaxed memory_order_release memory_order_seq_cst`,
  bitset: 'bitset',
  cctype: 'isalnum isalpha isdigit islower isprint ispunct isspace isupper isxdigit tolower toupper',
  charconv: 'from_chars to_chars',
  chrono: 'chrono chrono_literals',
  cmath: `abs acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 expm1 fabs floor fma
    fmax fmin fmod fpclassify frexp hypot isfinite isinf isnan isnormal ldexp lgamma llround log log10 log1p log2 lround
    modf nan nanf nearbyint nextafter pow remainder rint round signbit sin sinh sqrt tan tanh tgamma trunc
    acosf asinf atanf atan2f ceilf cosf expf fabsf floorf fmaxf fminf fmodf logf log2f log10f powf roundf sinf sqrtf tanf tanhf`,
  complex: 'arg complex complex_literals conj imag polar real',
  condition_variable: 'condition_variable',
  csignal: 'raise signal',
  cstddef: 'byte max_align_t nullptr_t ptrdiff_t size_t',
  cstdint: 'int8_t int16_t int32_t int64_t intptr_t uint8_t uint16_t uint32_t uint64_t uintptr_t',
  cstdio: `FILE fclose feof fflush fgets fopen fprintf fputs fread fscanf fseek ftell fwrite getchar perror printf putchar
    puts scanf snprintf sprintf sscanf`,
  cstdlib: `abort aligned_alloc atof atoi atol calloc exit free getenv malloc qsort rand realloc srand strtod strtof strtol
    system`,
  cstring: 'memcmp memcpy memmove memset strcat strchr strcmp strcpy strlen strncmp strncpy strstr',
  ctime: 'clock clock_t time time_t',
  deque: 'deque',
  exception: 'current_exception exception exception_ptr rethrow_exception terminate',
  filesystem: 'filesystem',
  forward_list: 'forward_list',
  fstream: 'fstream ifstream ofstream',
  functional: `bind bit_and bit_or bit_xor cref divides equal_to function greater greater_equal hash invoke less less_equal
    logical_and logical_not logical_or mem_fn minus modulus multiplies negate not_equal_to not_fn placeholders plus ref
    reference_wrapper`,
  future: 'async future launch packaged_task promise',
  initializer_list: 'initializer_list',
  iomanip: 'quoted setbase setfill setiosflags setprecision setw',
  iostream: `boolalpha cerr cin clog cout dec defaultfloat endl fixed flush getline hex hexfloat ios ios_base iostream istream
    left noboolalpha noskipws oct ostream right scientific showbase showpoint showpos streamsize uppercase ws`,
  iterator: `advance back_inserter begin cbegin cend data distance empty end front_inserter inserter istream_iterator
    istreambuf_iterator iterator_traits make_move_iterator next ostream_iterator prev rbegin rend reverse_iterator size`,
  limits: 'numeric_limits',
  list: 'list',
  map: 'map multimap',
  memory: `addressof allocator default_delete dynamic_pointer_cast enable_shared_from_this make_shared make_unique shared_ptr
    static_pointer_cast unique_ptr weak_ptr`,
  mutex: 'call_once lock_guard mutex once_flag recursive_mutex scoped_lock unique_lock',
  new: 'bad_alloc nothrow',
  numeric: `accumulate adjacent_difference exclusive_scan gcd inclusive_scan inner_product iota lcm partial_sum reduce
    transform_exclusive_scan transform_inclusive_scan transform_reduce`,
  optional: 'make_optional nullopt optional',
  queue: 'priority_queue queue',
  random: `bernoulli_distribution binomial_distribution default_random_engine discrete_distribution exponential_distribution
    gamma_distribution generate_canonical geometric_distribution lognormal_distribution minstd_rand minstd_rand0 mt19937
    mt19937_64 normal_distribution poisson_distribution random_device seed_seq uniform_int_distribution
    uniform_real_distribution`,
  ratio: 'kilo mega micro milli nano ratio',
  regex: 'cmatch regex regex_match regex_replace regex_search smatch sregex_iterator',
  set: 'multiset set',
  sstream: 'istringstream ostringstream stringstream',
  stack: 'stack',
  stdexcept: `domain_error invalid_argument length_error logic_error out_of_range overflow_error range_error runtime_error
    underflow_error`,
  string: 'basic_string stod stof stoi stol stoll stoul stoull string string_literals to_string wstring',
  string_view: 'string_view string_view_literals',
  thread: 'this_thread thread',
  tuple: 'apply get ignore make_tuple tie tuple tuple_cat tuple_element tuple_size tuple_size_v',
  type_traits: `bool_constant common_type common_type_t conditional conditional_t decay decay_t enable_if enable_if_t false_type
    integral_constant invoke_result_t is_arithmetic is_arithmetic_v is_base_of is_base_of_v is_const_v is_convertible_v
    is_floating_point is_floating_point_v is_integral is_integral_v is_pointer is_pointer_v is_reference_v is_same
    is_same_v is_signed is_signed_v is_trivially_copyable is_trivially_copyable_v is_unsigned is_unsigned_v make_signed_t
    make_unsigned_t remove_const_t remove_cv_t remove_pointer_t remove_reference remove_reference_t true_type
    underlying_type_t void_t`,
  typeinfo: 'bad_cast type_info',
  unordered_map: 'unordered_map unordered_multimap',
  unordered_set: 'unordered_multiset unordered_set',
  utility: `as_const declval exchange forward index_sequence integer_sequence make_index_sequence make_pair move pair swap`,
  valarray: 'valarray',
  variant: 'get_if holds_alternative monostate variant visit',
  vector: 'vector',
};

/** Global names and macros that the headers which are always included lack. */
export const globalNames: Readonly<Record<string, string>> = {
  cctype: standardNames.cctype ?? '',
  cerrno: 'errno EINVAL ENOENT ENOMEM ERANGE',
  cfenv: 'fegetround fesetround',
  cinttypes: 'PRId32 PRId64 PRIu32 PRIu64 PRIx32 PRIx64',
  csignal: 'raise SIGABRT SIGFPE SIGINT SIGKILL SIGSEGV SIGTERM',
  cstdarg: 'va_arg va_end va_start',
  'omp.h':
    'omp_get_max_threads omp_get_num_procs omp_get_num_threads omp_get_thread_num omp_get_wtime omp_set_num_threads',
  'sys/time.h': 'gettimeofday',
  'unistd.h': 'getpid sleep usleep',
};
