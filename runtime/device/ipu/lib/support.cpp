// What C++ and its standard headers expect of a library, apart from mathematics and strings.

typedef __SIZE_TYPE__ size_t;

template <class Integer>
struct Quotient {
  Integer quotient, remainder;
};

extern "C" {

int abs(int value) { return value < 0 ? -value : value; }
long labs(long value) { return value < 0 ? -value : value; }
long long llabs(long long value) { return value < 0 ? -value : value; }

#pragma clang diagnostic ignored "-Wreturn-type-c-linkage"
Quotient<int> div(int a, int b) { return {a / b, a % b}; }
Quotient<long> ldiv(long a, long b) { return {a / b, a % b}; }
Quotient<long long> lldiv(long long a, long long b) { return {a / b, a % b}; }

const void* memchr(const unsigned char* area, int byte, size_t bytes) {
  for (; bytes != 0; --bytes, ++area)
    if (*area == static_cast<unsigned char>(byte)) return area;
  return nullptr;
}

void __cxa_pure_virtual() {
  __builtin_trap();  // a pure virtual function was called
}
}

// Every class with a virtual destructor refers to these.
void operator delete(void*) noexcept {
  __builtin_trap();  // a tile has no heap
}
void operator delete(void* object, size_t) noexcept { operator delete(object); }

// libc++'s headers leave std::sort on plain numbers to its library. This one is a heap sort.
namespace std {
inline namespace __1 {

template <class A, class B>
struct __less;

template <class Comparison, class Pointer>
void __sort(Pointer first, Pointer last, Comparison) {
  const auto sink = [first](auto value, size_t place, size_t size) {
    for (size_t child; (child = 2 * place + 1) < size; place = child) {
      if (child + 1 < size && first[child] < first[child + 1]) ++child;
      if (!(value < first[child])) break;
      first[place] = first[child];
    }
    first[place] = value;
  };
  size_t size = last - first;
  for (size_t place = size / 2; place-- > 0;) sink(first[place], place, size);
  while (size-- > 1) {
    const auto displaced = first[size];
    first[size] = first[0];
    sink(displaced, 0, size);
  }
}

#define SORT(T) template void __sort<__less<T, T>&, T*>(T*, T*, __less<T, T>&);
SORT(char)
SORT(signed char)
SORT(unsigned char)
SORT(short)
SORT(unsigned short)
SORT(int)
SORT(unsigned)
SORT(long)
SORT(unsigned long)
SORT(long long)
SORT(unsigned long long)
SORT(float)
SORT(double)
SORT(long double)

}  // namespace __1
}  // namespace std
