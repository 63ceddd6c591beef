/* Counts levels in macro arguments, in chains such as `a[0][1].x`, and in declared types. */
#include "compiler/frontend/nesting.h"

#include "compiler/guard.h"

#include <clang/AST/Decl.h>
#include <clang/AST/DeclGroup.h>
#include <clang/Lex/MacroArgs.h>

namespace
{

using namespace clang;

void check(unsigned depth, const char *what)
{
    if (depth > GUARD_NESTING)
        guard_refuse("the source passes the limit of " GUARD_NESTING_TEXT " nesting levels in ",
                     what);
}

class MacroWatcher : public PPCallbacks
{
    void MacroExpands(const Token &, const MacroDefinition &, SourceRange,
                      const MacroArgs *arguments) override
    {
        for (unsigned i = 0; arguments && i < arguments->getNumMacroArguments(); i++) {
            unsigned depth = 0;
            for (const Token *token = arguments->getUnexpArgument(i); token->isNot(tok::eof);
                 token++)
                check(depth += token->is(tok::l_paren) - token->is(tok::r_paren),
                      "a macro's arguments");
        }
    }
};

class ChainWatcher
{
  public:
    void operator()(const Token &token)
    {
        if (token.isOneOf(tok::l_square, tok::period, tok::arrow))
            check(++lengths.back(), "a chain of subscripts or members");
        else if (token.isNot(tok::identifier) && token.isNot(tok::r_square))
            lengths.back() = 0;
        if (token.is(tok::l_square))
            lengths.push_back(0);
        else if (token.is(tok::r_square) && lengths.size() > 1)
            lengths.pop_back();
    }

  private:
    llvm::SmallVector<unsigned> lengths = {0}; /* and then inside each open subscript */
};

class TypeWatcher : public ASTConsumer
{
    void HandleTagDeclDefinition(TagDecl *tag) override
    {
        unsigned deepest = 0;
        if (const auto *record = dyn_cast<RecordDecl>(tag))
            for (const FieldDecl *field : record->fields())
                deepest = std::max(deepest, depth_of(field->getType()));
        depths[tag] = deepest + 1;
    }

    bool HandleTopLevelDecl(DeclGroupRef group) override
    {
        for (const Decl *declaration : group)
            if (const auto *name = dyn_cast<TypedefNameDecl>(declaration))
                depth_of(name->getUnderlyingType());
        return true;
    }

    unsigned depth_of(QualType type) const
    {
        unsigned depth = 0;
        for (; const ArrayType *array = type->getAsArrayTypeUnsafe(); depth++)
            type = array->getElementType();
        depth += depths.lookup(type->getAsTagDecl());
        check(depth, "a type");
        return depth;
    }

    llvm::DenseMap<const TagDecl *, unsigned> depths;
};

} // namespace

void nesting_watch_tokens(Preprocessor &preprocessor)
{
    preprocessor.addPPCallbacks(std::make_unique<MacroWatcher>());
    preprocessor.setTokenWatcher(ChainWatcher());
}

std::unique_ptr<ASTConsumer> nesting_watch_types()
{
    return std::make_unique<TypeWatcher>();
}
