"""A Flask view with an N+1 query: one for the orders, and one more for each order's customer."""

import flask
from sqlalchemy import ForeignKey, create_engine, select
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, joinedload, mapped_column, relationship

from readbudget import patterntest, step

read_budgets = {"steps": {"total": 25_000}}


class Base(DeclarativeBase):
    pass


class Customer(Base):
    __tablename__ = "customer"
    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]


class Order(Base):
    __tablename__ = "sale"
    id: Mapped[int] = mapped_column(primary_key=True)
    customer_id: Mapped[int] = mapped_column(ForeignKey("customer.id"))
    customer: Mapped[Customer] = relationship()


def make_app(database, wasteful):
    app = flask.Flask("shop")
    query = select(Order) if wasteful else select(Order).options(joinedload(Order.customer))

    @app.get("/orders")
    def orders():
        with Session(database) as session:
            found = session.scalars(query).all()
            return [order.customer.name for order in found]

    return app


@patterntest
def listing(wasteful, n=100):
    database = create_engine("sqlite://")
    Base.metadata.create_all(database)
    with Session(database) as session, session.begin():
        session.add_all(Order(customer=Customer(name=f"c{i}")) for i in range(n))
    client = make_app(database, wasteful).test_client()
    client.get("/orders")  # the first request compiles the SQL
    response = yield step.call(client.get, "/orders", libraries=["sqlalchemy"], label="orders")
    assert len(response.json) == n
    database.dispose()
