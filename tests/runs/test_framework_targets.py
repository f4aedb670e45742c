from typing import TypedDict

import pytest

import ragauge

pytestmark = pytest.mark.integration
ROWS = [{"question": "tea", "reference": "1 tea"}, {"question": "ice", "reference": "1 ice"}]


def test_a_langgraph_state_with_documents():
    from langchain_core.documents import Document
    from langgraph.graph import START, StateGraph

    class State(TypedDict):
        question: str
        context: list
        answer: str

    def answer(state, config):
        found = Document("A chunk.", id="c1", metadata={"source": "menu.pdf", "page": 3})
        return {"context": [found], "answer": f"{config['configurable']['n']} {state['question']}"}

    graph = StateGraph(State).add_node(answer).add_edge(START, "answer").compile()
    target = ragauge.Target(system=graph, config={"n": 1})
    run = ragauge.evaluate(ROWS, "exact_match", target=target)
    assert run.summary["exact_match"].mean == 1
    chunk = run.rows[0].sample.contexts[0]
    assert chunk.to_record() == {"id": "c1", "source": "menu.pdf", "page": 3, "text": "A chunk."}


def test_a_langgraph_agent_gets_a_fresh_thread_for_each_row():
    from langchain_core.messages import AIMessage, ToolMessage
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.graph import START, MessagesState, StateGraph

    async def agent(state):
        said = f"{len(state['messages'])} {state['messages'][-1].content}"
        call = AIMessage("", tool_calls=[{"name": "look_up", "args": {}, "id": "1"}])
        return {"messages": [call, ToolMessage("A chunk.", tool_call_id="1"), AIMessage(said)]}

    graph = StateGraph(MessagesState).add_node(agent).add_edge(START, "agent")
    run = ragauge.evaluate(ROWS, "exact_match", target=graph.compile(InMemorySaver()))
    assert run.summary["exact_match"].mean == 1
    assert (run.rows[1].sample.tools, run.rows[1].sample.contexts) == (("look_up",), ("A chunk.",))


@pytest.mark.parametrize("streaming", [False, True])
def test_a_llamaindex_query_engine(streaming):
    from llama_index.core import SummaryIndex
    from llama_index.core.llms import MockLLM
    from llama_index.core.schema import TextNode

    index = SummaryIndex([TextNode(text="Tea is hot.", id_="n1")])
    engine = index.as_query_engine(llm=MockLLM(max_tokens=2), streaming=streaming)
    run = ragauge.evaluate([{"question": "tea", "relevant_ids": ["n1"]}], "mrr", target=engine)
    assert run.summary["mrr"].mean == 1
    assert run.rows[0].sample.answer.split() == ["text", "text"]
    assert run.rows[0].sample.contexts == ("Tea is hot.",)
