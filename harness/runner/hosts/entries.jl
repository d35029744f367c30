# Splits a script or a transcript into what was entered at each prompt. verdict/transcript.py knows the prompts too.

const PROMPT = r"^[ \t]*(?:\([\w.]+\) )?julia> ?"
const OTHER_PROMPT = r"^[ \t]*(?:(?:\(.*\) )?(?:\[\w+\] )?pkg>|shell>|help\?>)"
const OTHER_MODE = r"^\s*(?:[;?]|\] ?[a-z]|\]\s*$)"
const FENCE = r"^\s*```[\w-]*\s*$"

struct Entry
    line::Int
    code::String
end

function read_lines(path)
    text = replace(read(path, String), "\r\n" => "\n")
    return String.(split(startswith(text, '\ufeff') ? chop(text; head=1, tail=0) : text, '\n'))
end

# A web page gives no-break spaces for the prompt's and the indentation's.
unpadded(line) = replace(line, r"^[ \t\xa0]*(?:julia>\xa0)?" => margin -> replace(margin, '\ua0' => ' '))

function has_head(code, head)
    parsed = Base.parse_input_line(code; depwarn=false)
    last = parsed isa Expr && parsed.head === :toplevel && !isempty(parsed.args) ? parsed.args[end] : parsed
    return last isa Expr && last.head === head
end

is_open(code) = has_head(code, :incomplete)
is_bad(code) = has_head(code, :error)
is_docstring(code) = startswith(lstrip(code), "\"\"\"") && endswith(rstrip(code), "\"\"\"")

# The last line of the statement that starts at `first`.
function statement_end(lines, first)
    last = first
    code = lines[first]
    while last < length(lines) && (is_open(code) || (is_docstring(code) && !isempty(strip(lines[last + 1]))))
        last += 1
        code *= "\n" * lines[last]
    end
    if is_bad(code)  # the rest of a block with a syntax error must not run on its own
        while last < length(lines) && occursin(r"^(?:\s|$|(?:end|else|elseif|catch|finally)\b|[)\]])", lines[last + 1])
            last += 1
        end
    end
    return last
end

function plain_entries(lines)
    entries = Entry[]
    first = 1
    while first <= length(lines)
        line = lines[first]
        is_code = !(isempty(strip(line)) || any(mark -> occursin(mark, line), (OTHER_PROMPT, OTHER_MODE, FENCE)))
        last = is_code ? statement_end(lines, first) : first
        is_code && push!(entries, Entry(first, join(lines[first:last], '\n')))
        first = last + 1
    end
    return entries
end

# `lines` run from one prompt to the next. What is not the entry is its recorded output.
function typed_entry(lines, number)
    prompt = match(PROMPT, lines[1]).match
    margin = Regex("^ {0,$(length(prompt))}")
    typed = [lines[1][(ncodeunits(prompt) + 1):end]; [replace(line, margin => "") for line in lines[2:end]]]
    occursin(OTHER_MODE, typed[1]) && return nothing
    last = statement_end(typed, 1)
    # One entry may hold several statements. The later ones line up with the first, as output hardly ever does.
    lined_up = Regex("^ {$(length(prompt))}\\S")
    while (next = findnext(line -> !isempty(strip(line)), lines, last + 1)) !== nothing
        occursin(lined_up, lines[next]) && !is_bad(join(typed[1:last], '\n')) || break
        stop = statement_end(typed, next)
        more = join(typed[next:stop], '\n')
        (is_bad(more) || is_open(more)) && break
        last = stop
    end
    code = join(typed[1:last], '\n')
    return isempty(strip(code)) ? nothing : Entry(number, code)
end

# Above the first prompt stands either code, or a banner and prose.
function opening_entries(lines)
    entries = plain_entries(lines)
    looks_like_code(entry) = occursin(r"^\s*(?:#|using |import |function |struct |module |@)|[(=]", entry.code)
    is_shell(entry) = occursin(r"^\s*[$%>]", entry.code)
    return filter(e -> looks_like_code(e) && !(is_shell(e) || is_bad(e.code) || is_open(e.code)), entries)
end

function transcript_entries(lines)
    lines = unpadded.(lines)
    is_boundary(line) = occursin(PROMPT, line) || occursin(OTHER_PROMPT, line) || occursin(FENCE, line)
    entries = Entry[]
    first = findfirst(line -> occursin(PROMPT, line) || occursin(OTHER_PROMPT, line), lines)
    append!(entries, opening_entries(lines[1:(first - 1)]))
    while first <= length(lines)
        next = something(findnext(is_boundary, lines, first + 1), length(lines) + 1)
        entry = occursin(PROMPT, lines[first]) ? typed_entry(lines[first:(next - 1)], first) : nothing
        entry === nothing || push!(entries, entry)
        first = next
    end
    return entries
end
