"""Lowers C++ declarations: variables, functions, classes, enums, aliases and templates."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace

from tree_sitter import Node as Branch

from tiling_tui.interpreter import syntax
from tiling_tui.interpreter.cpp.expressions import ExpressionLowering
from tiling_tui.interpreter.cpp.tree import Malformed, field, first_part, part
from tiling_tui.interpreter.syntax import Block, Constant, Declare, Entry, Function, Listing, Member, Name, Node

_DEFINITIONS = ("struct_specifier", "class_specifier", "union_specifier", "enum_specifier")
_WRAPPERS = (
    "pointer_declarator", "reference_declarator", "array_declarator", "init_declarator", "parenthesized_declarator",
)  # fmt: skip


class DeclarationLowering(ExpressionLowering):
    @abstractmethod
    def statements(self, branch: Branch) -> tuple[Node, ...]: ...

    def _lower_declaration(self, branch: Branch) -> Node:
        written = part(branch, "type")
        definition = [self.lower(written)] if written.type in _DEFINITIONS and field(written, "body") else []
        return Block(self.tree.place(branch), (*definition, *self._variables(branch)))

    _lower_field_declaration = _lower_declaration

    def _variables(self, branch: Branch) -> Iterator[Node]:
        """A data member's value is a sibling of its declarator, where a variable's lies within it."""
        declared: list[Node] = []
        for index, child in enumerate(branch.children):
            role = branch.field_name_for_child(index)
            if role == "declarator":
                declared.append(self.declared(branch, child))
            elif role in ("default_value", "value") and declared and isinstance(declared[-1], Declare):
                declared[-1].value = self.lower(child)
        is_extern = "extern" in self._specifiers(branch)
        return (node for node in declared if not (is_extern and isinstance(node, Declare) and node.value is None))

    def declared(self, declaration: Branch, declarator: Branch | None) -> Node:
        variable, core = self._typed(declaration, declarator)
        if core is None:
            return variable
        if core.type == "structured_binding_declarator":
            return syntax.Unpack(variable.place, tuple(map(self.tree.text, core.named_children)), variable.value)
        if core.type == "function_declarator":
            return self._constructed(variable, core) if declaration.type == "declaration" else Block(variable.place, ())
        named = self.lower(core)
        if isinstance(named, Member):
            return syntax.Assign(variable.place, named, variable.value) if variable.value else Block(named.place, ())
        return replace(variable, name=syntax.last_name(named))

    def _typed(self, declaration: Branch, declarator: Branch | None) -> tuple[Declare, Branch | None]:
        """All of a declaration but its name, and the part of the declarator that holds the name."""
        specifiers = self._specifiers(declaration)
        variable = Declare(self.tree.place(declarator or declaration), "", self._type(declaration))
        variable.is_const = not specifiers.isdisjoint(("const", "constexpr"))
        variable.is_static = "static" in specifiers
        while declarator is not None and declarator.type in _WRAPPERS:
            if declarator.type == "init_declarator":
                variable.value = self.lower_part(declarator, "value")
                variable.constructs = part(declarator, "value").type == "argument_list"
            variable.is_pointer |= declarator.type == "pointer_declarator"
            variable.is_reference |= declarator.type == "reference_declarator"
            variable.array_depth += declarator.type == "array_declarator"
            declarator = field(declarator, "declarator") or first_part(declarator)
        return variable, declarator

    def _specifiers(self, declaration: Branch) -> set[str]:
        kinds = ("type_qualifier", "storage_class_specifier")
        return {self.tree.text(child) for child in declaration.named_children if child.type in kinds}

    def _type(self, declaration: Branch) -> Node | None:
        written = field(declaration, "type")
        if written is not None and written.type in _DEFINITIONS:
            return self.lower_optional(written, "name") or Name(self.tree.place(written), _unnamed(written))
        return None if written is None else self.lower(written)

    def _constructed(self, variable: Declare, declarator: Branch) -> Node:
        """The grammar reads `Tiling mm(platform);` as a prototype. It is a variable if it can be one."""
        arguments = [self._as_argument(parameter) for parameter in part(declarator, "parameters").named_children]
        name = part(declarator, "declarator")
        if not arguments or None in arguments or name.type != "identifier" or syntax.last_name(variable.type) == "void":
            return Block(variable.place, ())
        listing = Listing(variable.place, tuple(Entry(node.place, node) for node in arguments if node))
        return replace(variable, name=self.tree.text(name), value=listing, constructs=True)

    def _as_argument(self, parameter: Branch) -> Node | None:
        written, declarator = field(parameter, "type"), field(parameter, "declarator")
        if written is None or written.type in ("primitive_type", "sized_type_specifier") or self._specifiers(parameter):
            return None
        if declarator is None:
            return self.lower(written)
        if declarator.type == "pointer_declarator" and part(declarator, "declarator").type == "identifier":
            return syntax.Binary(
                self.tree.place(parameter), "*", self.lower(written), self.lower(first_part(declarator))
            )
        if declarator.type == "abstract_function_declarator":
            inner = (self._as_argument(child) for child in part(declarator, "parameters").named_children)
            entries = tuple(Entry(node.place, node) for node in inner if node)
            return syntax.Invoke(self.tree.place(parameter), self.lower(written), entries)
        return None

    def _lower_function_definition(self, branch: Branch) -> Node:
        returns, declarator = self._typed(branch, part(branch, "declarator"))
        if declarator is None or declarator.type != "function_declarator":
            return Block(returns.place, self.statements(part(branch, "body")), has_scope=True)
        named = self.lower_part(declarator, "declarator")
        bare = named.template if isinstance(named, syntax.Instantiate) else named
        if not syntax.last_name(bare) or field(branch, "body") is None:
            return Block(returns.place, ())  # An operator, a destructor or `= default`.
        function = self._function(branch, syntax.last_name(bare), declarator)
        function.owner, function.returns = bare.owner if isinstance(bare, Member) else None, returns
        if isinstance(named, syntax.Instantiate):
            function.template = syntax.Template(named.place, (), named.arguments)
        return function

    def _lower_lambda_expression(self, branch: Branch) -> Node:
        return self._function(branch, "", field(branch, "declarator"))

    def _function(self, branch: Branch, name: str, declarator: Branch | None) -> Function:
        body, listed = part(branch, "body"), field(declarator, "parameters") if declarator else None
        lists = [child for child in branch.named_children if child.type == "field_initializer_list"]
        starts = tuple(self._member_start(child) for listing in lists for child in listing.named_children)
        return Function(
            self.tree.place(declarator or branch),
            name,
            self._parameters(listed) if listed else (),
            lambda: Block(self.tree.place(body), (*starts, self.lower(body))),
            self.tree.mentioned(branch),
            self.tree.called(body),
        )

    def _member_start(self, branch: Branch) -> Node:
        name, value = syntax.last_name(self.lower(first_part(branch))), self.lower(branch.named_children[-1])
        place = self.tree.place(branch)
        return syntax.StartMember(place, name, value if isinstance(value, Listing) else Listing(place, ()))

    def _parameters(self, listed: Branch) -> tuple[Declare, ...]:
        return tuple(self._parameter(child) for child in listed.named_children if self.tree.text(child) != "void")

    def _parameter(self, branch: Branch) -> Declare:
        if branch.type.endswith("type_parameter_declaration"):
            names = [self.tree.text(child) for child in branch.named_children]
            default = self.lower_optional(branch, "default_type")
            return Declare(self.tree.place(branch), names[0] if names else "", value=default)
        parameter, core = self._typed(branch, field(branch, "declarator"))
        name = self.tree.text(core) if core is not None and core.type == "identifier" else ""
        return replace(parameter, name=name, value=self.lower_optional(branch, "default_value"))

    def _lower_template_declaration(self, branch: Branch) -> Node:
        parameters, inner = self._parameters(part(branch, "parameters")), self.lower(branch.named_children[-1])
        if not isinstance(inner, Function | syntax.Class):
            return Block(inner.place, ())
        inner.template = syntax.Template(
            inner.place, parameters, inner.template.specialised_for if inner.template else ()
        )
        return inner

    def _lower_struct_specifier(self, branch: Branch) -> Node:
        place, body, named = self.tree.place(branch), field(branch, "body"), self.lower_optional(branch, "name")
        if body is None:
            return named or Block(place, ())
        clauses = [child for child in branch.named_children if child.type == "base_class_clause"]
        bases = tuple(
            self.lower(b) for clause in clauses for b in clause.named_children if b.type != "access_specifier"
        )
        template = syntax.Template(place, (), named.arguments) if isinstance(named, syntax.Instantiate) else None
        return syntax.Class(place, syntax.last_name(named) or _unnamed(branch), bases, self.statements(body), template)

    _lower_class_specifier = _lower_union_specifier = _lower_struct_specifier

    def _lower_enum_specifier(self, branch: Branch) -> Node:
        place, body = self.tree.place(branch), field(branch, "body")
        members: list[Node] = []
        following: Node = Constant(place, 0)
        for enumerator in body.named_children if body else ():
            name, value = self.tree.text(part(enumerator, "name")), self.lower_optional(enumerator, "value")
            members.append(Declare(self.tree.place(enumerator), name, value=value or following, is_const=True))
            following = syntax.Binary(place, "+", Name(place, name), Constant(place, 1))
        name = syntax.last_name(self.lower_optional(branch, "name")) or _unnamed(branch)
        return Block(place, (syntax.Namespace(place, name, tuple(members)), syntax.Use(place, Name(place, name))))

    def _alias(self, branch: Branch, name: str, meaning: Node | None) -> Declare:
        return Declare(self.tree.place(branch), name, value=meaning, is_const=True, is_static=True, is_reference=True)

    def _lower_alias_declaration(self, branch: Branch) -> Node:
        return self._alias(branch, self.tree.text(part(branch, "name")), self.lower_part(branch, "type"))

    def _lower_namespace_alias_definition(self, branch: Branch) -> Node:
        meaning = self._dotted(branch.named_children[-1])
        return self._alias(branch, self.tree.text(part(branch, "name")), meaning)

    def _dotted(self, branch: Branch) -> Node:
        place, (first, *rest) = self.tree.place(branch), self.tree.text(branch).strip(": ").split(" :: ")
        node: Node = Name(place, first)
        for name in rest[: syntax.MAX_DEPTH]:
            node = Member(place, node, name)
        return node

    def _lower_type_definition(self, branch: Branch) -> Node:
        written = part(branch, "type")
        alias = self._alias(branch, self.tree.text(part(branch, "declarator")), self._type(branch))
        return Block(alias.place, (self.lower(written), alias)) if written.type in _DEFINITIONS else alias

    def _lower_using_declaration(self, branch: Branch) -> Node:
        used = self.lower(first_part(branch))
        if "namespace" in self.tree.mentioned(branch):
            return syntax.Use(used.place, used)
        if not isinstance(used, Member):
            raise Malformed
        return self._alias(branch, used.name, used)

    def _lower_namespace_definition(self, branch: Branch) -> Node:
        place, named, body = self.tree.place(branch), field(branch, "name"), self.statements(part(branch, "body"))
        for name in reversed(self.tree.text(named).split(" :: ")[: syntax.MAX_DEPTH] if named else []):
            body = (syntax.Namespace(place, name, body),)
        return Block(place, body)

    def _lower_linkage_specification(self, branch: Branch) -> Node:
        return self.lower_part(branch, "body")

    def _lower_declaration_list(self, branch: Branch) -> Node:
        return Block(self.tree.place(branch), self.statements(branch))


def _unnamed(definition: Branch) -> str:
    return f"(type at {definition.start_byte})"
