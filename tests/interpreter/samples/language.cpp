// Each CASE gives the number that stands beside its name. The tests check that with g++ as well.
#include <algorithm>
#include <array>
#include <climits>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <numeric>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <type_traits>
#include <unordered_map>
#include <vector>
#define CASE(name, expected) int64_t name()

CASE(unsigned_wraps, 1) { return 128u - 256u > 0; }
CASE(product_wraps_before_it_widens, 0) { uint32_t m = 65536; uint64_t n = m * m; return n; }
CASE(signed_meets_unsigned, 0) { int a = -1; uint32_t b = 1; return a < b; }
CASE(small_types_promote, -1) { uint8_t a = 1, b = 2; return a - b; }
CASE(division_truncates, -31) { return -7 / 2 * 10 + -7 % 2; }
CASE(choice_has_a_common_type, 4294967296) { uint32_t a = 65536; uint64_t b = 1; return (b ? a : b) * a; }
template <class T> T Twice(T x) { return x + x; }
CASE(choice_with_a_call, 4294967296) { uint32_t a = 65536; uint64_t b = 1; return (b ? a : Twice(b)) * a; }
CASE(literal_types, 4884) { return sizeof(1) * 1000 + sizeof(1ul) * 100 + sizeof(4294967296) * 10 + sizeof(0xFFFFFFFF); }
CASE(float_is_single, 16777216) { float x = 16777217; return x; }
CASE(float_to_int, 7) { return (int)std::ceil(13.0f / 2) + (int)0.99; }
CASE(mask_rounding, 64) { uint64_t n = 33; return (n + 31) & ~31; }
CASE(narrow_mask_loses_the_top, 32) { uint64_t n = (1ull << 32) + 33; return n & ~31u; }
CASE(characters, 107) { return 'a' + '\n'; }
CASE(comma_and_steps, 42) { int i = 1, j = (i++, i++); return ++i * 10 + j; }

struct Padded { uint8_t a; uint64_t b; uint16_t c[3]; };
CASE(size_with_padding, 24) { return sizeof(Padded); }
#pragma pack(push, 1)
struct Packed { uint8_t a; uint64_t b; };
#pragma pack(pop)
CASE(size_when_packed, 9) { return sizeof(Packed); }
struct Bits { uint32_t low : 4, high : 12; uint32_t rest : 16; };
CASE(bit_fields, 401) { Bits b{}; b.low = 17; return sizeof(b) * 100 + b.low; }
CASE(bit_fields_as_a_word, 196641) { Bits b{1, 2, 3}; uint32_t w; memcpy(&w, &b, 4); return w; }
CASE(word_as_bit_fields, 123) { uint32_t w = 196641; Bits b = *(Bits*)&w; return b.low * 100 + b.high * 10 + b.rest; }
CASE(union_puns, 1065353216) { union { float f; uint32_t u; } x; x.f = 1.0f; return x.u; }
struct Aliased { union { int gap = 3; int stride; }; };
CASE(nameless_union, 5) { Aliased a; a.stride += 2; return a.gap; }
CASE(cast_puns, 1073741824) { float f = 2; return *reinterpret_cast<int32_t*>(&f); }
CASE(copied_word_by_word, 8589934602) {
    Padded from{1, 1ull << 33, {2, 3, 9}}, to;
    auto p = reinterpret_cast<uint32_t*>(&to);
    for (size_t i = 0; i < sizeof(Padded) / 4; i++, p++) *p = *((uint32_t*)&from + i);
    return to.a + to.b + to.c[2];
}
CASE(cleared, 0) { Padded p{1, 2, {3}}; memset(&p, 0, sizeof p); return p.b + p.c[0]; }
CASE(arrays_of_arrays, 65) { int a[2][3] = {{1, 2, 3}, {4, 5, 6}}; int* p = a[1]; return p[2] * 10 + *(&a[0][0] + 4); }
CASE(array_length, 3) { int64_t a[] = {4, 5, 6}; return sizeof(a) / sizeof(a[0]); }
CASE(pointer_difference, 3) { int a[5] = {0}; int *p = a, *q = &a[3]; return p < q ? q - p : 0; }
CASE(pointer_to_pointer, 9) { int a = 1, *p = &a, **q = &p; **q = 9; return a; }
void Fill(int (&a)[2], int& b, int* c) { a[1] = 1; b = 2; *c = 3; }
CASE(out_parameters, 123) { int a[2], b, c; Fill(a, b, &c); return a[1] * 100 + b * 10 + c; }
CASE(structs_are_copied, 12) { Padded a{1, 1, {1}}; Padded b = a; b.c[0] = 2; return a.c[0] * 10 + b.c[0]; }
CASE(designated, 70) { Padded p{.a = 7}; return p.a * 10 + p.b; }
int& Larger(int& a, int& b) { return a > b ? a : b; }
CASE(reference_returned, 0) { int a = 1, b = 2; Larger(a, b) = 0; return b; }
CASE(heap, 7) { int* p = new int[4]; p[3] = 3; auto q = new Padded{4}; int r = p[3] + q->a; delete[] p; return r; }

enum Plain { A, B = 5, C };
enum class Mode : uint8_t { X = 2, Y = X + 1 };
CASE(enums, 631) { return C * 100 + static_cast<int>(Mode::Y) * 10 + sizeof(Mode); }
CASE(switch_falls_through, 6) { int n = 0; switch (Mode::X) { case Mode::X: n += 2; case Mode::Y: n += 4; break; default: n = 9; } return n; }
CASE(switch_in_a_loop, 12) { int n = 0; for (int i = 0; i < 4; i++) { switch (i) { case 0: continue; default: n++; break; case 2: n += 10; } } return n; }
CASE(jumps, 3) { int n = 0; again: if (++n < 3) goto again; goto done; n = 9; done: return n; }
CASE(if_with_a_start, 4) { if (int n = 4; n > 3) return n; return 0; }
int Next() { static int n = 1; return n *= 2; }
CASE(static_local, 4) { Next(); return Next(); }
int total = 5;
CASE(global, 7) { total += 2; return ::total; }
int Gcd(int a, int b) { return b ? Gcd(b, a % b) : a; }
CASE(recursion, 6) { return Gcd(48, 18); }

struct Base { int x = 1; Base(int v) : x(v) {} virtual int Size() { return 1; } int Both() { return Size() * 10 + x; } virtual ~Base() {} };
struct Derived : Base { int x = 7; Derived() : Base(3) {} int Size() override { return Base::Size() + 1; } };
CASE(virtual_and_shadowed, 237) { Derived d; Base* b = &d; return b->Both() * 10 + d.x; }
CASE(smart_pointer, 2) { std::unique_ptr<Base> b = std::make_unique<Derived>(); return b->Size(); }
struct Delegates { int a, b; Delegates(int x, int y) : a(x), b(a + y) {} Delegates() : Delegates(1, 2) {} };
CASE(delegating, 3) { return Delegates().b; }
struct Guard { int& r; ~Guard() { r = 512; } };
CASE(destructor, 512) { int n = 0; { Guard g{n}; } return n; }
struct Num { int v; Num operator+(const Num& o) const { return {v + o.v}; } int operator[](int i) { return v * i; } operator int() const { return v; } };
bool operator<(const Num& a, const Num& b) { return a.v > b.v; }
CASE(operators, 91) { Num a{1}, b{2}; return (a + b)[3] * 10 + (b < a); }
CASE(conversion_operator, 4) { Num a{4}; int n = a; return n; }
struct Chain { int n = 0; Chain& Add(int k) { n += k; return *this; } static constexpr int K = 4; static int Get() { return K; } static int count; };
int Chain::count = 3;
CASE(chained, 10) { Chain c; c.Add(1).Add(2); return c.n + Chain::Get() + Chain::count; }
struct Outer { struct Inner { int v = 2; int Get(); }; Inner parts[2]; };
int Outer::Inner::Get() { return v; }
CASE(nested_class, 2) { Outer o; return o.parts[1].Get(); }

int Pick(int) { return 1; } int Pick(uint64_t) { return 2; } int Pick(double) { return 3; } int Pick(const Padded&) { return 4; }
CASE(overloads, 1234) { return Pick('a') * 1000 + Pick(sizeof(int)) * 100 + Pick(1.f) * 10 + Pick(Padded{}); }
int Scaled(int a, int b = 3);
int Scaled(int a, int b) { return a * b; }
CASE(default_in_the_prototype, 6) { return Scaled(2); }
template <class T, int N = 2> class Box { public: int Bytes(); template <class U> int As(U u); T items[N]; };
template <class V, int M> int Box<V, M>::Bytes() { return sizeof(V) * M; }
template <class T, int N> template <class U> int Box<T, N>::As(U) { return sizeof(U) + N; }
template <> int Box<char, 1>::Bytes() { return 77; }
CASE(methods_outside, 8107) { return Box<int>().Bytes() * 1000 + Box<short, 2>().As(1.0) * 3 + Box<char, 1>().Bytes(); }
template <class T> struct Wide { using type = T; static const int id = 0; };
template <> struct Wide<float> { typedef double type; static const int id = 1; };
template <class T> struct Wide<T*> { static const int id = 2; };
template <class T, int N> struct Wide<Box<T, N>> { static const int id = N; };
CASE(specialised, 8259) { return sizeof(Wide<float>::type) * 1000 + Wide<int*>::id * 100 + Wide<Box<int, 5>>::id * 10 + 9 + Wide<int>::id; }
template <class T> int Which() { return 0; }
template <> int Which<float>() { return 1; }
template <class T> int Of(T) { return 0; }
template <> int Of(float) { return 1; }
CASE(specialised_functions, 1010) { return Which<float>() * 1000 + Which<int>() * 100 + Of(1.f) * 10 + Of(1); }
template <class T> int Kind() { if constexpr (std::is_same_v<T, float>) return 1; else if constexpr (std::is_integral<T>::value) return 2; else return 3; }
CASE(if_constexpr, 123) { return Kind<float>() * 100 + Kind<long>() * 10 + Kind<double>(); }
template <class T> typename std::enable_if<sizeof(T) == 4, int>::type Only(T) { return 4; }
template <class T, std::enable_if_t<sizeof(T) != 4, int> = 0> int Only(T) { return 0; }
CASE(enable_if_selects, 40) { return Only(1) * 10 + Only(1.0); }
template <int N> struct Factorial { static constexpr int64_t value = N * Factorial<N - 1>::value; };
template <> struct Factorial<0> { static constexpr int64_t value = 1; };
CASE(recursive_template, 120) { return Factorial<5>::value; }
template <class D> struct Curious { int Run() { return static_cast<D*>(this)->Step(); } int shared = 2; };
struct Stepper : Curious<Stepper> { int Step() { return this->shared * 4; } };
CASE(curiously_recurring, 8) { return Stepper().Run(); }
int Sum() { return 0; }
template <class T, class... R> int Sum(T first, R... rest) { return first + sizeof...(rest) * 100 + Sum(rest...); }
CASE(variadic, 306) { return Sum(1, 2, 3); }
template <class T, class... U> struct Among : std::false_type {};
template <class T, class U, class... V> struct Among<T, U, V...> : std::conditional_t<std::is_same_v<T, U>, std::true_type, Among<T, V...>> {};
template <class... T> struct Count { static constexpr int value = 9; };
template <class T> struct Count<T> { static constexpr int value = 1; };
template <class T, class... U> constexpr bool OneOf() { return (std::is_same_v<T, U> || ...); }
template <class... T> int Total(T... v) { return (1 + ... + v); }
CASE(folds, 16) { return OneOf<int, float, int>() * 10 + OneOf<int, float>() * 100 + Total(2, 3); }
template <class T> constexpr int kPerBlock = 32 / sizeof(T);
CASE(variable_template, 16) { using T = std::conditional_t<(1 > 0), short, int>; return kPerBlock<T>; }
template <class A, class B> auto Mixed(A a, B b) -> decltype(a + b) { return a > b ? a : b; }
CASE(decltype_of_parameters, 8) { auto x = Mixed(1, 2ul); decltype(x) y = 0; return sizeof(y); }
template <template <class, int> class C> int Holder() { return C<int, 3>().Bytes(); }
CASE(template_as_argument, 12) { return Holder<Box>(); }
template <int (*F)(int, int)> int Apply() { return F(4, 6); }
CASE(function_pointers, 4) { int (*f)(int, int) = Gcd; return f(4, 6) + Apply<Gcd>(); }
struct Runner { int Go(int n) { return n + k; } int k = 1; };
CASE(member_pointer, 3) { Runner r; auto f = &Runner::Go; return (r.*f)(2); }
namespace outer { namespace inner { constexpr int K = 3; int Get() { return K; } } int Late(); }
int outer::Late() { return inner::Get() + 1; }
namespace shortly = outer::inner;
CASE(namespaces, 10) { using outer::Late; using namespace outer; return shortly::K + Late() + inner::K; }
CASE(comparison_is_no_template, 1) { int a = 1, b = 2, c = 3; return a < b && c > (a); }

CASE(lambda_captures, 15) { int a = 1, b = 2; auto f = [=, &b](int k) { return a * 10 + b + k; }; a = b = 4; return f(1); }
CASE(generic_lambda, 48) { auto size = [](auto x) { return sizeof(x); }; return size(1) * 10 + size(1.0); }
CASE(function_object, 6) { std::function<int(int)> f = [k = 2](int n) { return n * k; }; return f(3); }
CASE(min_and_max, 27) { return std::min<uint64_t>(2, -1) * 10 + std::max({1, 7, 3}); }
CASE(limits, 65535) { return std::numeric_limits<uint16_t>::max() + (INT_MAX - INT32_MAX); }
CASE(vectors, 3247) {
    std::vector<int64_t> v(2, 7), w = {2, 3};
    v.push_back(4); v.insert(v.begin(), 1); v.erase(v.begin() + 1);
    auto copy = v; copy[0] = 9;
    return v.size() * 1000 + w.front() * 100 + v.back() * 10 + v[1] * v[0];
}
CASE(vector_of_vectors, 5) { std::vector<std::vector<int>> v(2, std::vector<int>(3)); v[0][1] = 5; return v[0][1] + v[1][1]; }
CASE(algorithms, 2414) {
    std::vector<int> v{4, 1, 3, 2};
    std::sort(v.begin(), v.end(), [](int a, int b) { return a > b; });
    std::reverse(v.begin(), v.end());
    return std::accumulate(v.begin(), v.end(), 1, std::multiplies<int>()) * 100 + v[0] * 10 + *std::max_element(v.begin(), v.end());
}
CASE(standard_array, 6) { std::array<int, 3> a = {1, 2, 3}; int s = 0; for (int x : a) s += x; return s; }
const std::map<Plain, uint32_t> kSizes = {{C, 4}, {A, 2}};
CASE(maps, 4210) {
    std::unordered_map<std::string, int> m; m["a"] = 1; m["a"]++;
    auto it = kSizes.find(C);
    return it->second * 1000 + m.at("a") * 100 + (kSizes.find(B) == kSizes.end()) * 10 + m.count("b");
}
CASE(map_in_order, 24) { int n = 0; for (const auto& [key, size] : kSizes) n = n * 10 + size; return n; }
CASE(sets, 21) { std::set<int> s{3, 1}; s.insert(3); return s.size() * 10 + *s.begin(); }
std::tuple<int, int> Split(int n) { return {n / 10, n % 10}; }
CASE(tuples, 4242) { auto [a, b] = Split(42); int c, d; std::tie(c, d) = Split(42); return a * 1000 + b * 100 + c * 10 + std::make_pair(1, d).second; }
CASE(strings, 111) { std::string s = "me"; s += "an"; return (s == "mean") * 100 + !strcmp(s.c_str(), "mean") * 10 + (s.size() == 4); }
CASE(strings_with_signs, 0) { return std::string("a/b") == "c:d"; }

#define JOIN(a, b) a##b
#define FIRST(x, ...) x
#define UP(n, k) (((n) + (k) - 1) / (k) * (k))
#if defined(UP) && UP(3, 2) == 4
CASE(macros, 64) { int JOIN(n, 1) = FIRST(33, 2, 3); return UP(n1, 32); }
#endif
CASE(backwards, 321) { std::vector<int> v{1, 2, 3}; int n = 0; for (auto at = v.rbegin(); at != v.rend(); ++at) n = n * 10 + *at; return n; }
CASE(table_in_a_loop, 2125) { int t[40]; for (int i = 0; i < 40; i++) t[i] = i < 25 ? 3 * i : 7; int s = 0; for (int i = 0; i < 40; i++) s += t[i] > 30 ? 100 : t[i] == 7 ? 45 : 5; return s - 5; }
CASE(floats_in_a_loop, 29) { int n = 0; for (int i = 0; i < 100; i++) { float x = i * 0.5f; n += std::sqrt(x) > 3 && x < 24; } return n; }
template <class T, size_t N> int Length(const T (&a)[N]) { return N * 10 + sizeof(T) + a[0]; }
CASE(array_length_deduced, 35) { short a[] = {3, 2, 1}; return Length(a); }

template <class T> struct Local { T v; };
template <class T> struct Global { T v; };
template <class A, class B> struct Same : std::false_type {};
template <class A> struct Same<A, A> : std::true_type {};
template <class T, template <class U> class R> int Where(const R<T>&) { return Same<R<T>, Local<T>>::value + 2 * Same<R<T>, std::initializer_list<T>>::value; }
CASE(template_deduced, 102) { return Where(Local<int>{}) * 100 + Where(Global<int>{}) * 10 + Where(std::initializer_list<int>{1}); }
struct Parent { int Id() { return 1; } int Ask() { return this->Id() * 10 + Id(); } int n = 1; };
struct Child : Parent { int Id() { return this->Parent::Id() + 1; } int n = 2; };
CASE(hidden_is_not_overridden, 111211) { Child c; Parent* p = &c; return c.Ask() * 10000 + p->Id() * 1000 + c.Id() * 100 + c.Parent::Id() * 10 + p->n; }
int IdOf(Parent& p) { return p.Id(); }
CASE(hidden_through_a_reference, 1) { Child c; return IdOf(c); }
template <class T> struct Holds { T v = 3; void Set(T x) { v = x; } static constexpr int kSize = sizeof(T); };
template <class T> struct Extends : Holds<T> { using Base = Holds<T>; using Base::v; using Holds<T>::Set; int Go() { Base::Set(4); Set(v + 1); return v * 10 + Base::kSize; } };
CASE(dependent_base, 52) { return Extends<short>().Go(); }
struct Counted { int n; Counted() : n(0) {} Counted(const Counted& other) : n(other.n + 1) {} };
int CountOf(Counted c) { return c.n; }
CASE(copy_constructor, 12) { Counted a; Counted b = a; return b.n * 10 + CountOf(b); }
struct Owner { Guard guard; };
CASE(member_destructor, 512) { int n = 0; { Owner o{Guard{n}}; } return n; }
struct Config { int rows; bool flag; constexpr int Twice() const { return 2 * rows; } };
constexpr Config kConfig{4, true};
template <const Config& C> int Rows() { return C.Twice() + C.flag; }
CASE(object_as_template_argument, 9) { return Rows<kConfig>(); }
template <Mode M, bool B = false> int ByMode() { return M == Mode::X ? 1 + B : 5; }
CASE(enum_as_template_argument, 25) { return ByMode<Mode::X, true>() * 10 + ByMode<static_cast<Mode>(3)>(); }
typedef struct { int a; } Anonymous, *AnonymousPointer;
typedef enum { LEFT, RIGHT } Side;
typedef int Triple[3];
CASE(typedefs, 1213) { Anonymous s{2}; AnonymousPointer p = &s; Side side = RIGHT; Triple t = {1, 2, 3}; return 1000 + p->a * 100 + side * 10 + t[2]; }
struct Entry { Plain key; uint32_t size; const char* name; };
static const Entry kTable[] = {{A, 1, "a"}, {B, 2, "b"}};
CASE(table_of_structs, 2) { for (const auto& e : kTable) if (e.key == B && e.name[0] == 'b') return e.size; return 0; }
using Handler = int (*)(int, int);
CASE(table_of_functions, 14) { std::map<int, Handler> h{{1, Gcd}, {2, &Scaled}}; Handler all[] = {Gcd}; return h[2](3, 4) + all[0](4, 6); }
CASE(map_of_pairs, 37) { std::map<std::pair<int, int>, std::vector<int>> m = {{{1, 2}, {3, 7}}}; auto& v = m.at({1, 2}); return v[0] * 10 + v[1]; }
CASE(vector_of_structs, 58) { std::vector<Config> v; v.push_back({4, true}); v.emplace_back(); v.resize(3, {5, false}); return v.back().rows * 10 + v[0].Twice() + v[1].rows; }
CASE(vector_grows, 70) { std::vector<int> v(2, 7); v.pop_back(); v.resize(2); return v[0] * 10 + v[1]; }
CASE(optional_text, 3) { std::string s = "ascend910b"; return (s.find("910") != std::string::npos) + (s.substr(0, 3) == "asc") + (s.find('x') == std::string::npos); }
CASE(text_from_numbers, 1) { return "k" + std::to_string(12) == "k12" && std::stoi("7") == 7; }
template <class T> T CeilDiv(T a, T b) { return b == 0 ? a : (a + b - 1) / b; }
CASE(explicit_argument_narrows, 1) { uint64_t n = (1ull << 32) + 5; return CeilDiv<uint32_t>(n, 8); }
CASE(chained_assignment, 44) { uint8_t a; int b; b = a = 300; return b; }
CASE(compound_with_a_float, 7) { int n = 5; n *= 1.5; return n; }
CASE(bool_arithmetic, 2) { bool b = 256; b += 1; return b + true; }
CASE(shifts, -1) { int64_t one = 1; return (one << 40 >> 40) + (-8 >> 2); }
CASE(scopes_shadow, 12) { int n = 1; int r = 0; { int n = 2; r = n; } for (int n = 0; n < 1; n++) {} return n * 10 + r; }
CASE(declared_in_a_list, 6) { int a = 1, b = a + 1, *p = &b, c[2] = {a, *p}; return a + b + c[0] + c[1]; }
CASE(casts_that_look_like_products, 7) { int a = 3, b = 2; int* p = &b; return (a) * b + (int)*p - (a) + (int)-1 + (uint8_t)(259); }
CASE(recursive_packs, 1091) { return Among<int, char, int>::value * 1000 + Among<int, char, long>::value * 100 + Count<int, int>::value * 10 + Count<int>::value; }
CASE(trait_logic, 10) { return std::disjunction_v<std::is_same<int, char>, std::is_same<int, int>> * 10 + std::conjunction_v<std::is_same<int, char>, std::is_same<int, int>>; }
CASE(same_types, 101) { return std::is_same<int64_t, long>::value * 100 + std::is_same<int8_t, uint8_t>() * 10 + std::is_same_v<std::make_unsigned_t<int>, uint32_t>; }
CASE(limits_of_floats, 33) { return std::numeric_limits<uint32_t>::digits + (std::numeric_limits<float>::lowest() < 0); }
CASE(recursive_lambda, 24) { std::function<int(int)> f = [&](int n) { return n ? n * f(n - 1) : 1; }; return f(4); }
struct Capturing { int k = 2; int Go() { auto f = [this](int n) -> uint8_t { k++; return n * k; }; return f(100); } };
CASE(lambda_in_a_method, 44) { return Capturing().Go(); }
struct Single { static Single& Get() { static Single one; return one; } int n = 0; };
CASE(singleton, 5) { Single::Get().n = 5; return Single::Get().n; }
CASE(bytes_of_a_buffer, 9) { std::vector<uint8_t> raw(sizeof(Padded)); auto* p = reinterpret_cast<Padded*>(raw.data()); p->c[1] = 9; Padded q = *p; return q.c[1] + q.b; }
CASE(offset_of_a_field, 8) { return offsetof(Padded, b); }
struct alignas(32) Aligned { int a; };
struct __attribute__((packed)) Tight { uint8_t a; uint32_t b; };
CASE(alignment_attributes, 325) { return sizeof(Aligned) * 10 + sizeof(Tight); }
CASE(statement_expression, 6) { return ({ int t = 3; t * 2; }); }
CASE(optional_value, 51) { std::optional<int> a, b = 5; return (a.has_value() ? *a : b.value()) * 10 + a.value_or(1); }
