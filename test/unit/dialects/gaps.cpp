static bool isWord(Type type) { return type.isInteger(32); }

static ParseResult parseStarred(OpAsmParser &parser, OpAsmParser::UnresolvedOperand &operand) {
  return failure(parser.parseStar() || parser.parseOperand(operand));
}

static void printStarred(OpAsmPrinter &printer, Operation *, Value operand) { printer << "*" << operand; }

OpFoldResult gap::SameOp::fold(FoldAdaptor) { return getInput(); }
