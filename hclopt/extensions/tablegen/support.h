// What the glue of a dialect uses in place of the C++ that its author has not written.

using namespace mlir;

namespace hclopt {

// A parameter only refers to its data, so it is read into something that owns it.
template <class T> struct Owner { using Is = T; };
template <> struct Owner<StringRef> { using Is = std::string; };
template <class T> struct Owner<ArrayRef<T>> { using Is = SmallVector<typename Owner<T>::Is>; };

template <class T, class = void> constexpr bool canParse = false;
template <class T> constexpr bool canParse<T, std::void_t<decltype(sizeof(FieldParser<T>))>> = true;
template <class T> constexpr bool isPlain = canParse<typename Owner<T>::Is>;
template <class T> constexpr bool isPlain<ArrayRef<T>> = canParse<T> && isPlain<T>;
template <class T> constexpr bool isPlain<std::optional<T>> = false;

template <class Storage, class = void> struct Parameters { using Are = std::tuple<>; };
template <class Storage> struct Parameters<Storage, std::void_t<typename Storage::KeyTy>> {
  using Are = typename Storage::KeyTy;
};

template <class T> ParseResult parseOne(AsmParser &parser, T &value) {
  FailureOr<T> parsed = FieldParser<T>::parse(parser);
  if (succeeded(parsed))
    value = std::move(*parsed);
  return failure(failed(parsed));
}
template <class T> ParseResult parseOne(AsmParser &parser, SmallVector<T> &values) {
  return parser.parseCommaSeparatedList(AsmParser::Delimiter::Square,
                                        [&] { return parseOne(parser, values.emplace_back()); });
}

template <class T> void printOne(AsmPrinter &printer, const T &value) { printer.printStrippedAttrOrType(value); }
inline void printOne(AsmPrinter &printer, StringRef value) { printer.printString(value); }
inline void printOne(AsmPrinter &printer, const std::string &value) { printer.printString(value); }
template <class T> void printOne(AsmPrinter &printer, ArrayRef<T> values) {
  printer << "[";
  llvm::interleaveComma(values, printer, [&](const T &value) { printOne(printer, value); });
  printer << "]";
}

template <class Class> Class refuse(AsmParser &parser) {
  parser.emitError(parser.getNameLoc()) << "'" << Class::name << "' cannot be read without its C++";
  return {};
}

template <class Class, class... P> Class parseAll(AsmParser &parser, std::tuple<P...> *) {
  auto emitError = [&, place = parser.getCurrentLocation()] { return parser.emitError(place); };
  if constexpr (sizeof...(P) == 0) {
    return Class::Base::get(parser.getContext());
  } else if constexpr ((isPlain<P> && ...)) {
    auto parse = [&](auto &...values) -> Class {
      int count = 0;
      if ((((count++ ? parser.parseComma() : parser.parseLess()) || parseOne(parser, values)) || ...))
        return {};
      if (parser.parseGreater())
        return {};
      return Class::Base::getChecked(emitError, parser.getContext(), P(values)...);
    };
    std::tuple<typename Owner<P>::Is...> values;
    return std::apply(parse, values);
  } else {
    return refuse<Class>(parser);
  }
}

template <class Class> Class parsePlainly(AsmParser &parser) {
  return parseAll<Class>(parser, static_cast<typename Parameters<typename Class::ImplType>::Are *>(nullptr));
}

template <class Storage, class... P> void printAll(const Storage *storage, AsmPrinter &printer, std::tuple<P...> *) {
  if constexpr (sizeof...(P) > 0 && (isPlain<P> && ...)) {
    auto print = [&](const auto &...values) {
      int count = 0;
      ((printer << (count++ ? ", " : "<"), printOne(printer, values)), ...);
    };
    std::apply(print, storage->getAsKey());
    printer << ">";
  }
}

template <class Storage> void printPlainly(const Storage *storage, AsmPrinter &printer) {
  printAll(storage, printer, static_cast<typename Parameters<Storage>::Are *>(nullptr));
}

template <class Result> Result parsedOrUnknown(DialectAsmParser &parser, OptionalParseResult outcome, Result value,
                                               StringRef mnemonic, const Dialect *dialect) {
  if (!outcome.has_value())
    parser.emitError(parser.getNameLoc()) << "unknown `" << mnemonic << "` in dialect `" << dialect->getNamespace() << "`";
  return value;
}

} // namespace hclopt

#define HCLOPT_DECLARE_TYPE_SYNTAX                                                                                     \
  ::mlir::Type parseType(::mlir::DialectAsmParser &) const override;                                                   \
  void printType(::mlir::Type, ::mlir::DialectAsmPrinter &) const override;

#define HCLOPT_DEFINE_TYPE_SYNTAX(Class, suffix)                                                                       \
  ::mlir::Type Class::parseType(::mlir::DialectAsmParser &parser) const {                                              \
    ::llvm::StringRef mnemonic;                                                                                        \
    ::mlir::Type value;                                                                                                \
    auto outcome = generatedTypeParser##suffix(parser, &mnemonic, value);                                              \
    return ::hclopt::parsedOrUnknown(parser, outcome, value, mnemonic, this);                                          \
  }                                                                                                                    \
  void Class::printType(::mlir::Type value, ::mlir::DialectAsmPrinter &printer) const {                                \
    (void)generatedTypePrinter##suffix(value, printer);                                                                \
  }

#define HCLOPT_DECLARE_ATTRIBUTE_SYNTAX                                                                                \
  ::mlir::Attribute parseAttribute(::mlir::DialectAsmParser &, ::mlir::Type) const override;                           \
  void printAttribute(::mlir::Attribute, ::mlir::DialectAsmPrinter &) const override;

#define HCLOPT_DEFINE_ATTRIBUTE_SYNTAX(Class, suffix)                                                                  \
  ::mlir::Attribute Class::parseAttribute(::mlir::DialectAsmParser &parser, ::mlir::Type type) const {                 \
    ::llvm::StringRef mnemonic;                                                                                        \
    ::mlir::Attribute value;                                                                                           \
    auto outcome = generatedAttributeParser##suffix(parser, &mnemonic, type, value);                                   \
    return ::hclopt::parsedOrUnknown(parser, outcome, value, mnemonic, this);                                          \
  }                                                                                                                    \
  void Class::printAttribute(::mlir::Attribute value, ::mlir::DialectAsmPrinter &printer) const {                      \
    (void)generatedAttributePrinter##suffix(value, printer);                                                           \
  }
