// The helpers of --emit=hls. A file gets those that it names, inside `namespace hclopt`.
// Blank lines part the definitions, and each comes after those that it uses.

template <class Array> struct block { Array at; };

// Stands for a large array in C simulation, whose stack would overflow.
template <class Row, long Rows> struct on_heap {
  Row *rows = new Row[Rows];
  ~on_heap() { delete[] rows; }
  operator Row *() const { return rows; }
};

// The vendor's streams have no depth in C simulation.
template <class T> bool full(hls::stream<T> &stream, unsigned depth) {
#ifdef __SYNTHESIS__
  return stream.full();
#else
  return stream.size() >= depth;
#endif
}

template <class T> T floor_div(T a, T b) { return a / b - (a % b != 0 && (a < 0) != (b < 0)); }

template <class T> T ceil_div(T a, T b) { return a / b + (a % b != 0 && (a < 0) == (b < 0)); }

template <class T> T floor_mod(T a, T b) { return a % b < 0 ? T(a % b + b) : T(a % b); }

// Unlike fmax, gives NaN for NaN, and puts -0 below 0.
template <class T> T maximum(T a, T b) { return a != a || a > b || (a == b && std::signbit(b)) ? a : b; }

// Unlike fmin, gives NaN for NaN, and puts -0 below 0.
template <class T> T minimum(T a, T b) { return a != a || a < b || (a == b && std::signbit(a)) ? a : b; }

template <class To, class From> To bit_cast(From from) {
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

// Rounds to the nearest bfloat16.
inline float bf16(float x) {
  uint32_t bits = hclopt::bit_cast<uint32_t>(x);
  return x != x ? x : hclopt::bit_cast<float>((bits + 0x7fff + (bits >> 16 & 1)) & 0xffff0000);
}

// The same for a double. On the way an inexact float is made odd, so that rounding twice does no harm.
inline float bf16_of_double(double x) {
  float near = (float)x;
  uint32_t bits = hclopt::bit_cast<uint32_t>(near);
  if (near != x && x == x) bits = (bits - (std::fabs(near) > std::fabs(x))) | 1;
  return hclopt::bf16(hclopt::bit_cast<float>(bits));
}

template <class Raw, class Fixed> Raw raw(Fixed x) { return Raw(x.range()); }

template <class Fixed, class Raw> Fixed from_raw(Raw raw) {
  Fixed x = 0;
  x.range() = ap_uint<Fixed::width>(raw);
  return x;
}

// The real that is nearest to x / 2^fraction. The last kept bit tells whether any dropped one was set.
template <class Real, int W> Real to_real(ap_int<W> x, int fraction, int kept = sizeof(Real) == 8 ? 63 : 53) {
  ap_uint<W> size = x < 0 ? ap_uint<W>(-x) : ap_uint<W>(x);
  int length = 0;
  for (int i = 0; i < W; i++) length = size[i] ? i + 1 : length;
  int dropped = length > kept ? length - kept : 0;
  ap_uint<W> leading = size >> dropped;
  double real = std::ldexp((double)(leading.to_int64() | (leading << dropped != size)), dropped - fraction);
  return (Real)(x < 0 ? -real : real);
}

// x * 2^fraction, rounded toward zero.
template <int W> ap_int<W> from_real(double x, int fraction) {
  if (!std::isfinite(x)) return 0;
  int exponent;
  ap_int<W + 64> size = (int64_t)std::ldexp(std::frexp(std::fabs(x), &exponent), 53);
  int up = exponent - 53 + fraction;
  size = up >= W || up < -63 ? ap_int<W + 64>(0) : up < 0 ? size >> -up : size << up;
  return x < 0 ? ap_int<W>(-size) : ap_int<W>(size);
}

template <int W> ap_uint<W> get_slice(ap_uint<W> word, int64_t high, int64_t low) {
  if (low < 0 || high < low || low >= W) return 0;
  return word.range(high < W ? (int)high : W - 1, (int)low);
}

template <int W> ap_uint<W> set_slice(ap_uint<W> word, int64_t high, int64_t low, ap_uint<W> bits) {
  if (low >= 0 && high >= low && low < W) word.range(high < W ? (int)high : W - 1, (int)low) = bits;
  return word;
}

template <int W> ap_uint<W> reversed(ap_uint<W> word) {
  ap_uint<W> result = 0;
  for (int i = 0; i < W; i++) result[W - 1 - i] = (bool)word[i];
  return result;
}

template <int W> int ones(ap_uint<W> word) {
  int count = 0;
  for (int i = 0; i < W; i++) count += (bool)word[i];
  return count;
}

template <int W> int leading_zeros(ap_uint<W> word) {
  int count = W;
  for (int i = 0; i < W; i++) count = word[i] ? W - 1 - i : count;
  return count;
}
