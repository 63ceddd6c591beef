/* Limits on the kinds of nesting that Clang does not limit, and slows with the square of. */
#pragma once

#include <clang/AST/ASTConsumer.h>
#include <clang/Lex/Preprocessor.h>

/* Both end the build through guard_refuse, since Clang would parse on after an error. */
void nesting_watch_tokens(clang::Preprocessor &preprocessor);
std::unique_ptr<clang::ASTConsumer> nesting_watch_types();
